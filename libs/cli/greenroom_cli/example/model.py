from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

from greenroom_cli.errors import UsageError
from greenroom_cli.programs.ollama import SMALL_MODEL, small_model
from greenroom_cli.terminal import say
from greenroom_common.settings import Settings

SMALL_MODEL_CAVEAT = (
    f"{SMALL_MODEL} is a tiny model that answers and judges poorly: its verdicts only illustrate the flow. "
    "Set OPENAI_API_KEY or OPENAI_BASE_URL to use a capable one, which also runs the tools and simulated customers."
)
_INEXPENSIVE = ("gpt-4.1-mini", "gpt-5-mini", "gpt-4o-mini")
_NOT_FOR_CHAT = ("embed", "whisper", "tts", "dall-e", "moderation", "rerank")


@dataclass(frozen=True, slots=True)
class DemoModel:
    name: str
    settings: Settings
    small: bool


@contextmanager
def demo_model(settings: Settings, wanted: str | None) -> Iterator[DemoModel]:
    if settings.has_model_endpoint:
        name = wanted or settings.judge_model or next(iter(settings.models), None) or _listed_model(settings)
        yield DemoModel(name, settings.model_copy(update={"judge_model": settings.judge_model or name}), small=False)
        return
    if wanted:
        raise UsageError("--model names a model at an endpoint: set OPENAI_API_KEY or OPENAI_BASE_URL too.")
    say(f"No model endpoint is set, so the demo serves one on this machine. {SMALL_MODEL_CAVEAT}")
    with small_model() as url:
        own = settings.model_copy(update={"openai_base_url": url, "judge_model": SMALL_MODEL})
        yield DemoModel(SMALL_MODEL, own, small=True)


def _listed_model(settings: Settings) -> str:
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if (key := settings.openai_api_key) else {}
    try:
        listing = httpx2.get(f"{settings.model_url}/models", headers=headers, timeout=20).raise_for_status()
        names = [str(model["id"]) for model in listing.json()["data"]]
        return next(
            name
            for name in (*_INEXPENSIVE, *names)
            if name in names and not any(word in name for word in _NOT_FOR_CHAT)
        )
    except (httpx2.HTTPError, ValueError, LookupError, TypeError, StopIteration) as error:
        cause = str(error).partition("\n")[0] or "it lists none for chat"
        raise UsageError(f"The endpoint did not name a model ({cause}). Check it, or name one with --model.") from None
