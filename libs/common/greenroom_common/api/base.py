from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints
from pydantic_core import PydanticCustomError


class Shape(BaseModel):
    """An immutable value. Unknown fields are refused, so a misspelt one is never silently dropped."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


def invalid(message: str) -> PydanticCustomError:
    return PydanticCustomError("invalid", "{message}", {"message": message})


def _not_blank(text: str) -> str:
    if text.isspace():
        raise invalid("Must not be blank")
    return text


NOT_BLANK = AfterValidator(_not_blank)


def up_to(characters: int) -> StringConstraints:
    return StringConstraints(min_length=1, max_length=characters)


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise invalid("Must be one line of printable characters")
    return text


def _fits_a_path(text: str) -> str:
    if "/" in text or text in {".", ".."}:
        raise invalid("Must not contain '/', or be '.' or '..'")
    return text


def _line_of(limit: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=limit)


Tag = Annotated[str, _line_of(40), AfterValidator(_one_line)]
Name = Annotated[str, _line_of(80), AfterValidator(_one_line)]
Label = Annotated[str, _line_of(200), AfterValidator(_one_line)]
ModelName = Label
ChosenId = Annotated[str, _line_of(100), AfterValidator(_one_line), AfterValidator(_fits_a_path)]
