from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Positive = Annotated[int, Field(gt=0)]
_LISTED = BeforeValidator(lambda given: given.replace(",", " ").split() if isinstance(given, str) else given)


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
    judge_model: str | None = None
    customer_model: str | None = None
    search_url: str | None = None
    allowed_addresses: Annotated[list[str], NoDecode, _LISTED] = []

    data_dir: Path = user_data_path("greenroom")
    mongo_url: SecretStr | None = None
    kafka_url: str | None = None
    kafka_partitions: Positive = 6
    kafka_replicas: Positive = 1
    namespace: Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")] = "greenroom"

    operator_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    internal_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    secret_keys: Annotated[list[Annotated[SecretStr, Field(min_length=32)]], NoDecode, _LISTED] = []
    service_urls: dict[str, str] = {}

    max_replay_tests: Positive = 200
    max_simulation_tests: Positive = 25
    worker_capacity: Positive = 2400
    lease_seconds: Annotated[float, Field(gt=0)] = 15
    drain_seconds: Annotated[float, Field(ge=0)] = 150
    stall_seconds: Annotated[float, Field(gt=0)] = 3600

    local_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    """The command line sets it for a stack on this machine: the owner's key of its one organisation."""

    @property
    def local(self) -> bool:
        return self.local_key is not None

    @property
    def kafka_servers(self) -> list[str]:
        return (self.kafka_url or "").removeprefix("kafka://").split(",")

    @property
    def has_model_endpoint(self) -> bool:
        return bool(self.openai_base_url or self.openai_api_key)

    @property
    def model_url(self) -> str:
        return (self.openai_base_url or "https://api.openai.com/v1").rstrip("/")
