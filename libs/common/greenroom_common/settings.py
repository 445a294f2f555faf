from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from greenroom_common.api.addresses import THIS_MACHINE, Origin
from greenroom_common.meter.charges import Price

Positive = Annotated[int, Field(gt=0)]
_LISTED = BeforeValidator(lambda given: given.replace(",", " ").split() if isinstance(given, str) else given)
_JSON = BeforeValidator(lambda given: from_json(given) if isinstance(given, str) else given)


def require_tls(url: str) -> str:
    parts = urlsplit(url)
    on_this_machine = parts.scheme == "http" and parts.hostname in THIS_MACHINE
    if not (on_this_machine or (parts.scheme == "https" and parts.hostname)):
        raise ValueError("Must be an https:// URL, unless it is on this machine")
    return url


def _one_origin(origin: str) -> str:
    if "*" in origin:
        raise ValueError("List each origin; there are no wildcards")
    return origin


class ModelEndpoint(BaseModel):
    """Where one model is served. docs/models.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    base_url: Annotated[str, Field(pattern=r"^https?://[^\s/]\S*$")]
    api_key_variable: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    model: Annotated[str, Field(min_length=1)] | None = None
    api: Literal["chat", "responses", "ollama"] = "chat"
    concurrency: Positive | None = None


class Settings(BaseSettings):
    """Read from `GREENROOM_*` variables. docs/settings.md describes each."""

    model_config = SettingsConfigDict(
        env_prefix="GREENROOM_",
        env_ignore_empty=True,
        frozen=True,
        validate_by_name=True,
        hide_input_in_errors=True,
    )

    openai_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    models: Annotated[dict[str, ModelEndpoint], NoDecode, _JSON] = {}
    prices: Annotated[dict[str, Price], NoDecode, _JSON] = {}
    judge_model: str | None = None
    customer_model: str | None = None
    embedding_model: str | None = None
    search_url: str | None = None
    allowed_addresses: Annotated[list[str], NoDecode, _LISTED] = []

    data_dir: Path = user_data_path("greenroom")
    mongo_url: SecretStr | None = None
    kafka_url: str | None = None
    kafka_tls: bool = False
    kafka_ca_file: FilePath | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_partitions: Positive = 6
    kafka_replicas: Positive = 1
    namespace: Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")] = "greenroom"

    operator_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    internal_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    secret_keys: Annotated[list[Annotated[SecretStr, Field(min_length=32)]], NoDecode, _LISTED] = []
    service_urls: dict[str, str] = {}

    oidc_issuer: Annotated[str, AfterValidator(require_tls)] | None = None
    oidc_audience: str | None = None
    oidc_organisation_claim: str = "org_id"
    oidc_role_claim: str = "role"
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scope: str = "openid"
    console_url: Annotated[Origin, AfterValidator(require_tls)] | None = None
    session_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    cors_origins: Annotated[list[Annotated[Origin, AfterValidator(_one_origin)]], NoDecode, _LISTED] = []
    requests_per_minute: Positive = 60_000
    audit_days: Annotated[int, Field(gt=0, le=36_500)] = 400

    max_replay_tests: Positive = 200
    max_simulation_tests: Positive = 25
    worker_capacity: Positive = 2400
    lease_seconds: Annotated[float, Field(gt=0)] = 15
    drain_seconds: Annotated[float, Field(ge=0)] = 150
    stall_seconds: Annotated[float, Field(gt=0)] = 3600

    local_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    """The command line sets it for a stack on this machine: the owner's key of its one organisation."""

    @field_validator("oidc_audience")
    @classmethod
    def _goes_with_the_issuer(cls, audience: str | None, info: ValidationInfo) -> str | None:
        if "oidc_issuer" in info.data and bool(audience) != bool(info.data["oidc_issuer"]):
            raise ValueError("Set both this and GREENROOM_OIDC_ISSUER, or neither")
        return audience

    @model_validator(mode="after")
    def _keep_the_openai_key_at_its_endpoint(self) -> Self:
        for name, endpoint in self.models.items():
            if endpoint.api_key_variable == "OPENAI_API_KEY" and endpoint.base_url.rstrip("/") != self.model_url:
                raise ValueError(
                    f"OPENAI_API_KEY goes only to OPENAI_BASE_URL. Give {name} in GREENROOM_MODELS another variable."
                )
        return self

    @model_validator(mode="after")
    def _secure_kafka_wholly_or_not_at_all(self) -> Self:
        if self.kafka_ca_file and not self.kafka_tls:
            raise ValueError("GREENROOM_KAFKA_CA_FILE needs GREENROOM_KAFKA_TLS=true.")
        sasl = (self.kafka_sasl_mechanism, self.kafka_username, self.kafka_password)
        if any(sasl) and not all(sasl):
            raise ValueError("Set all of GREENROOM_KAFKA_SASL_MECHANISM, _USERNAME and _PASSWORD, or none.")
        return self

    @model_validator(mode="after")
    def _sign_in_has_a_provider_and_a_way_back(self) -> Self:
        if self.oidc_client_id and not (self.oidc_issuer and self.console_url):
            raise ValueError("GREENROOM_OIDC_CLIENT_ID needs GREENROOM_OIDC_ISSUER and GREENROOM_CONSOLE_URL.")
        return self

    def url_of(self, service: str) -> str:
        return self.service_urls.get(service, f"http://greenroom-{service}:8080")

    @property
    def local(self) -> bool:
        return self.local_key is not None

    @property
    def kafka_servers(self) -> list[str]:
        return (self.kafka_url or "").removeprefix("kafka://").split(",")

    @property
    def has_model_endpoint(self) -> bool:
        return bool(self.openai_base_url or self.openai_api_key or self.models)

    @property
    def model_url(self) -> str:
        return (self.openai_base_url or "https://api.openai.com/v1").rstrip("/")
