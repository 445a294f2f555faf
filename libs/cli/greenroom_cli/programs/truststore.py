"""Turns a bundle of certificates into the key store that Java reads."""

import ssl
import struct
from pathlib import Path

_JKS_MAGIC = 0xFEEDFEED
_JKS_VERSION = 2
_TRUSTED_CERTIFICATE = 2


def write_truststore(bundle: str, store: Path) -> None:
    """Java's keytool would take one certificate a start, and a bundle has over a hundred.

    The closing checksum is left out: Java reads it only when it is given a password.
    """
    certificates = ssl.create_default_context(cafile=bundle).get_ca_certs(binary_form=True)
    with store.open("wb") as file:
        file.write(struct.pack(">III", _JKS_MAGIC, _JKS_VERSION, len(certificates)))
        for number, certificate in enumerate(certificates):
            alias, created = _text(str(number)), bytes(8)
            file.write(struct.pack(">I", _TRUSTED_CERTIFICATE) + alias + created + _text("X.509"))
            file.write(struct.pack(">I", len(certificate)) + certificate)


def _text(text: str) -> bytes:
    return struct.pack(">H", len(text)) + text.encode("ascii")
