"""Where a model is served, and with which key."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from greenroom_common.models.calls import ModelFailed
from greenroom_common.settings import ModelEndpoint, Settings

_AZURE_DEPLOYMENT = re.compile(r"(?P<resource>.*/openai)/deployments/(?P<name>[^/]+)")
_OPERATION = re.compile(r"/(chat/completions|responses|embeddings)$")


@dataclass(frozen=True, slots=True)
class Endpoint:
    root: str
    query: str
    key: str = field(repr=False)
    setting: str
    """Errors name this and not the URL, which may hold a password."""

    @property
    def deployment(self) -> str | None:
        return found["name"] if (found := _AZURE_DEPLOYMENT.fullmatch(self.root)) else None

    @property
    def credentials(self) -> dict[str, str]:
        if not self.key:
            return {}
        if self.deployment or "api-version=" in self.query:
            return {"api-key": self.key}
        return {"Authorization": f"Bearer {self.key}"}

    def url(self, path: str) -> str:
        if path == "/responses" and (azure := _AZURE_DEPLOYMENT.fullmatch(self.root)):
            # Azure serves it for the whole resource, and most values of api-version are older than it.
            return f"{azure['resource']}/v1/responses"
        root = self.root.removesuffix("/v1") if path.startswith("/api/") else self.root
        return f"{root}{path}?{self.query}" if self.query else f"{root}{path}"


def endpoint_of(model: str, settings: Settings) -> Endpoint:
    shared_key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else ""
    if own := settings.models.get(model):
        key = shared_key if own.api_key_variable == "OPENAI_API_KEY" else _key(own, model)
        return _endpoint(own.base_url, key, "GREENROOM_MODELS")
    if settings.openai_base_url or shared_key:
        return _endpoint(settings.model_url, shared_key, "OPENAI_BASE_URL")
    advice = f"add {model} to GREENROOM_MODELS"
    raise ModelFailed("unavailable", f"No model endpoint is set. Set OPENAI_BASE_URL and OPENAI_API_KEY, or {advice}.")


def _key(own: ModelEndpoint, model: str) -> str:
    if own.api_key_variable is None:
        return ""
    if key := os.environ.get(own.api_key_variable):
        return key
    raise ModelFailed("unavailable", f"{own.api_key_variable}, which holds the key for {model}, is not set.")


def _endpoint(url: str, key: str, setting: str) -> Endpoint:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelFailed("unavailable", f"The key for the endpoint in {setting} has characters that no key has.")
    if not _is_http(url):
        raise ModelFailed("unavailable", f"The endpoint in {setting} is not a valid http or https URL.")
    root, _, query = url.partition("?")
    # Azure's portal shows the URL of an operation, and people paste that.
    return Endpoint(_OPERATION.sub("", root.rstrip("/")), query, key, setting)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
