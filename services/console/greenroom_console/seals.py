"""What the console gives a browser to keep. It is encrypted and dated, so the console itself stores nothing."""

import base64
import hmac
from typing import Literal

from cryptography.fernet import Fernet, InvalidToken

from greenroom_common.digests import digest
from greenroom_common.settings import Settings

Purpose = Literal["session", "link", "oidc", "choices"]

SECONDS: dict[Purpose, int] = {"session": 12 * 3600, "link": 3600, "oidc": 600, "choices": 365 * 86400}


class Seals:
    def __init__(self, settings: Settings) -> None:
        secret = settings.session_key or settings.local_key
        assert secret is not None
        key = secret.get_secret_value().encode()
        # A key for each purpose, so that nothing sealed for one opens as another.
        self._ciphers = {
            purpose: Fernet(base64.urlsafe_b64encode(hmac.digest(key, purpose.encode(), "sha256")))
            for purpose in SECONDS
        }
        # Browsers share cookies between ports, so two local stacks need different names.
        self._name = digest("cookie", key)[:8]

    def cookie(self, purpose: Purpose) -> str:
        return f"greenroom_{purpose}_{self._name}"

    def seal(self, purpose: Purpose, text: str) -> str:
        return self._ciphers[purpose].encrypt(text.encode()).decode().rstrip("=")

    def open(self, purpose: Purpose, sealed: str) -> str | None:
        padded = sealed + "=" * (-len(sealed) % 4)
        try:
            return self._ciphers[purpose].decrypt(padded.encode(), SECONDS[purpose]).decode()
        except InvalidToken:
            return None


def sign_in_link(base_url: str, settings: Settings) -> str:
    """For a local stack. It does not hold the key, and stops working after an hour."""
    return f"{base_url}/sign-in/link?ticket={Seals(settings).seal('link', 'local')}"
