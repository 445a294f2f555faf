from functools import cache
from typing import Any, ClassVar, Protocol

from pydantic import ConfigDict, TypeAdapter

from greenroom_common.api.base import Shape


class Request[Reply](Shape):
    """The type argument is the reply's. The gateway fills in the organisation from the credential."""

    # A process uses few of these, and no schema of theirs is published. Both steps would slow its start.
    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=False)

    service: ClassVar[str]
    organisation_id: str


class Services(Protocol):
    async def ask[Reply](self, request: Request[Reply]) -> Reply:
        """Raises the `Problem` that the owning service raised."""


@cache
def reply_codec(kind: type[Request[Any]]) -> TypeAdapter[Any]:
    arguments = (getattr(base, "__pydantic_generic_metadata__", {}).get("args") for base in kind.__mro__)
    return TypeAdapter(next(found for found in arguments if found)[0])
