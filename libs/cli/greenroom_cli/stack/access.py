"""Gives a command a client: of a deployment, of a stack that is being served here, or of one started for it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from greenroom import Greenroom
from greenroom_cli.environment import require_url
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.home import Announcement, Home, model_settings
from greenroom_cli.terminal import say
from greenroom_common.settings import Settings
lazy from greenroom_cli.stack.local import listen, local_stack, url_of
lazy from greenroom_common import logs

NO_MODEL = (
    "No model endpoint is set. Set OPENAI_API_KEY, and OPENAI_BASE_URL for any OpenAI-compatible server "
    "other than OpenAI's. To see Greenroom work without one, try `greenroom demo`."
)


@contextmanager
def connection(server: str | None, settings: Settings, *, needs_model: bool) -> Iterator[Greenroom]:
    with _address(server, settings, needs_model) as (url, key), Greenroom(url, key) as client:
        yield client


@contextmanager
def _address(server: str | None, settings: Settings, needs_model: bool) -> Iterator[tuple[str, str]]:
    if server is not None:
        require_url("--server", server, "https://greenroom.example")
        if not (key := os.environ.get("GREENROOM_API_KEY", "").strip()):
            raise UsageError("--server needs an API key in GREENROOM_API_KEY.")
        if not (key.isascii() and key.isprintable()):
            raise UsageError("GREENROOM_API_KEY holds a character that no key has. Copy the key again.")
        yield server, key
        return
    home, waiting = Home(settings.data_dir), False
    while True:
        with home.owning() as owner:
            if owner:
                if needs_model and not settings.has_model_endpoint:
                    raise UsageError(NO_MODEL)
                logs.to_file(home.folder / "stack.log")
                with listen("127.0.0.1", 0) as listener, local_stack(home, settings, listener):
                    yield url_of(listener), home.key().get_secret_value()
                return
        if served := home.announced():
            if needs_model:
                _require_same_models(served, settings)
            yield served.url, home.key().get_secret_value()
            return
        if not waiting:
            say(f"Waiting for another greenroom command to finish with {home.folder}. `greenroom serve` shares it.")
        waiting = True
        time.sleep(0.1)


def _require_same_models(served: Announcement, settings: Settings) -> None:
    if (settings.has_model_endpoint or settings.judge_model) and served.models != model_settings(settings):
        raise UsageError(
            f"`greenroom serve` (process {served.pid}) holds this data folder, and was started with another "
            "OPENAI_BASE_URL, OPENAI_API_KEY or GREENROOM_JUDGE_MODEL. Unset them here to use its own, "
            "stop it, or choose another GREENROOM_DATA_DIR."
        )
