"""URLs and headers that an agent's configuration may hold."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from greenroom_common.api.base import invalid

THIS_MACHINE = {"localhost", "127.0.0.1", "::1"}
SECRET_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,99}"
SECRET_REFERENCE = re.compile(rf"\$\{{({SECRET_NAME})\}}")

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
_CREDENTIAL_HEADER = re.compile(r"authorization|cookie|key$|token$|secret|password", re.IGNORECASE)
_OURS_TO_SET = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding", "greenroom-case"}
_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    port = "" if parts.port in {None, _DEFAULT_PORTS[parts.scheme]} else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\x00-\x20\x7f\\]", url):
        raise invalid("Must be a URL that begins with https:// or http://, with no spaces")
    if "@" in parts.netloc:
        raise invalid("Must not hold a user name or password; put a secret in a header")
    if "{" in parts.netloc:
        raise invalid("Only the path and the query may hold a {placeholder}")
    if SECRET_REFERENCE.search(url):
        raise invalid("A secret can be used in a header only")
    return url


def holds_a_credential(name: str, value: str) -> bool:
    return bool(_CREDENTIAL_HEADER.search(name)) and "${" not in value and value != "$session"


def _safe_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _OURS_TO_SET:
            raise invalid("Not a header that can be set", name)
        if not (value.isascii() and value.isprintable()):
            raise invalid("Must be one line of ASCII characters", name)
        if holds_a_credential(name, value):
            raise invalid("Every viewer could read this. Store it as a secret, and write ${NAME} here", name)
    return headers


def secret_names(headers: Mapping[str, str]) -> Iterator[str]:
    for value in headers.values():
        yield from SECRET_REFERENCE.findall(value)


Url = Annotated[str, Field(max_length=2000), AfterValidator(_web_address)]
Origin = Annotated[Url, AfterValidator(origin_of)]
Headers = Annotated[
    dict[str, Annotated[str, Field(max_length=4000)]], Field(max_length=30), AfterValidator(_safe_headers)
]
