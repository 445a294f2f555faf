"""Where a model is served, and with which key."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from yarl import URL

from greenroom_common.models.calls import ModelFailed
from greenroom_common.settings import ModelEndpoint, Settings

_AZURE_DEPLOYMENT = re.compile(r"(?P<resource>.*/openai)/deployments/(?P<name>[^/]+)")
_OPERATION = re.compile(r"/(chat/completions|responses|embeddings)$")
_NOT_IN_A_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class Endpoint:
    root: str
    query: str
    key: str = field(repr=False)
    setting: str
    """Errors name this and not the URL, whose query may hold a key."""
    login: str = field(default="", repr=False)
    """The `user:password` that was in the URL."""

    @property
    def deployment(self) -> str | None:
        return found["name"] if (found := _AZURE_DEPLOYMENT.fullmatch(self.root)) else None

    @property
    def headers(self) -> dict[str, str]:
        headers = _account_headers() if self.setting == "OPENAI_BASE_URL" else {}
        if self.key and (self.deployment or "api-version=" in self.query):
            headers["api-key"] = self.key
        elif self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if self.login:
            headers["Authorization"] = f"Basic {self._encoded_login}"
        return headers

    @property
    def secrets(self) -> set[str]:
        """What an error must not show, in each form in which the endpoint may repeat it."""
        pairs = f"{self.query}&{URL(f'?{self.query}').raw_query_string}".split("&")  # as written, and as sent
        values = [pair.split("=", 1)[-1] for pair in pairs if not pair.startswith("api-version=")]
        user, _, password = self.login.partition(":")
        login = (password or user, quote(password or user, safe=""), self._encoded_login)
        return {self.key, *login, *values, *map(unquote, values), *map(unquote_plus, values)} - {""}

    @property
    def _encoded_login(self) -> str:
        return b64encode(self.login.encode()).decode()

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


def _account_headers() -> dict[str, str]:
    """The variables that OpenAI's own clients read. They belong with OPENAI_API_KEY."""
    lines = (line.partition(":") for line in _header_lines("OPENAI_CUSTOM_HEADERS", several=True))
    headers = {
        "OpenAI-Organization": "".join(_header_lines("OPENAI_ORG_ID")),
        "OpenAI-Project": "".join(_header_lines("OPENAI_PROJECT_ID")),
        **{name: text for name, _, text in lines},
    }
    return {name.strip(): text.strip() for name, text in headers.items() if text.strip()}


def _header_lines(variable: str, *, several: bool = False) -> list[str]:
    text = os.environ.get(variable, "").strip()
    lines = text.splitlines() if several else [text]
    if any(_NOT_IN_A_HEADER.search(line) for line in lines):
        raise ModelFailed("unavailable", f"{variable} has a line break or another character that no header can hold.")
    return lines


def _key(own: ModelEndpoint, model: str) -> str:
    if own.api_key_variable is None:
        return ""
    if key := os.environ.get(own.api_key_variable):
        return key
    raise ModelFailed("unavailable", f"{own.api_key_variable}, which holds the key for {model}, is not set.")


def _endpoint(url: str, key: str, setting: str) -> Endpoint:
    url, key = url.strip(), key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelFailed("unavailable", f"The key for the endpoint in {setting} has characters that no key has.")
    if not _is_http(url):
        raise ModelFailed("unavailable", f"The endpoint in {setting} is not a valid http or https URL.")
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    root = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
    # Azure's portal shows the URL of an operation, and people paste that.
    return Endpoint(_OPERATION.sub("", root), parts.query, key, setting, unquote(login))


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
