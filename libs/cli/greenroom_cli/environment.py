from pydantic import ValidationError

from greenroom_cli.errors import UsageError
from greenroom_common.settings import Settings


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{_variable(str(fault['loc'][0]))}: {fault['msg']}" for fault in error.errors())
        raise UsageError("\n".join(faults)) from None
    except ValueError as error:
        raise UsageError(f"A setting is not valid JSON: {error}") from None


def _variable(name: str) -> str:
    return name.upper() if name.upper().startswith("OPENAI_") else f"GREENROOM_{name.upper()}"
