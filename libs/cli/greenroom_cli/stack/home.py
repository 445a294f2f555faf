"""The data folder of a local stack. One command owns it at a time, and tells the others where it serves."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, SecretStr

from greenroom_common.digests import digest
from greenroom_common.settings import Settings


class Announcement(BaseModel):
    url: str
    pid: int
    models: str
    """A digest of the model settings that the stack was started with."""


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.key_file = self.folder / "api-key"
        self._announcement = self.folder / "serving.json"
        self._lock = FileLock(self.folder / "stack.lock", thread_local=False)

    def key(self) -> SecretStr:
        return _kept_key(self.key_file)

    def secret_key(self) -> SecretStr:
        """Encrypts the secrets in this stack's database."""
        return _kept_key(self.folder / "secret-key")

    @contextmanager
    def owning(self) -> Iterator[bool]:
        """Yields whether this command has become the owner."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            owner = False
        else:
            owner = True
            self._announcement.unlink(missing_ok=True)  # a killed owner's
        try:
            yield owner
        finally:
            if owner:
                self._announcement.unlink(missing_ok=True)
                self._lock.release()

    def announce(self, url: str, settings: Settings) -> None:
        announcement = Announcement(url=url, pid=os.getpid(), models=model_settings(settings))
        write_private(self._announcement, announcement.model_dump_json())

    def announced(self) -> Announcement | None:
        try:
            return Announcement.model_validate_json(self._announcement.read_bytes())
        except FileNotFoundError:
            return None


def _kept_key(path: Path) -> SecretStr:
    """Made by the folder's first owner."""
    if not path.exists():
        write_private(path, f"grk_{secrets.token_urlsafe(32)}")
    return SecretStr(path.read_text().strip())


def model_settings(settings: Settings) -> str:
    key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else ""
    return digest(
        settings.openai_base_url or "",
        key,
        settings.judge_model or "",
        settings.customer_model or "",
        repr(settings.models),
    )


def write_private(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(text)
    draft.replace(path)
