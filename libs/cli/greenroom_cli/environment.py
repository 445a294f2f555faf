from contextlib import suppress

import httpx2
from pydantic import ValidationError

from greenroom_cli.errors import UsageError
from greenroom_common.settings import Settings


def read_settings() -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        faults = (": ".join([*map(_variable, fault["loc"][:1]), fault["msg"]]) for fault in error.errors())
        raise UsageError("\n".join(faults)) from None
    except ValueError as error:
        raise UsageError(f"A setting is not valid JSON: {error}") from None
    require_url("OPENAI_BASE_URL", settings.model_url, "http://localhost:11434/v1")
    return settings


def require_url(name: str, given: str, example: str) -> None:
    """The complaint does not repeat the URL, which may hold a password."""
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(given)
        if url.scheme in {"http", "https"} and url.host and (url.port or 0) in range(2**16):
            return
    raise UsageError(f"{name} takes a URL such as {example}.")


def _variable(field: object) -> str:
    name = str(field)
    return name.upper() if name.upper().startswith("OPENAI_") else f"GREENROOM_{name.upper()}"
