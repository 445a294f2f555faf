from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from greenroom_common.api.addresses import SECRET_NAME, Origin
from greenroom_common.api.base import Shape, invalid

SecretName = Annotated[str, Field(pattern=f"^{SECRET_NAME}$")]


def _fits_a_header(value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise invalid("Must be one line of ASCII characters")
    return value


class NewSecret(Shape):
    origin: Origin
    """The only scheme, host and port that the value is ever sent to."""
    value: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000), AfterValidator(_fits_a_header)
    ] = Field(repr=False)


class Secret(Shape):
    """A secret's value is never shown."""

    name: str
    origin: str
    updated_at: datetime


class Rotation(Shape):
    reencrypted: int
    remaining: int
    """Secrets that are still under another key. Drop no key until this is 0."""
