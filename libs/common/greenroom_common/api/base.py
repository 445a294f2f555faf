import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue, StringConstraints
from pydantic_core import PydanticCustomError, to_json

# Controls, line breaks, and marks that reorder the text after them. `str.isprintable` would also refuse
# joiners, which Persian and many emoji need, and every character that is newer than this Python.
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Shape(BaseModel):
    """An immutable value. Unknown fields are refused, so a misspelt one is never silently dropped."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


def invalid(message: str, *at: str | int) -> PydanticCustomError:
    """`at` is the path to the field at fault, for a validator that is given a whole model."""
    return PydanticCustomError("invalid", "{message}", {"message": message, "at": at})


def _not_blank(text: str) -> str:
    if text.isspace():
        raise invalid("Must not be blank")
    return text


NOT_BLANK = AfterValidator(_not_blank)


def up_to(characters: int) -> StringConstraints:
    return StringConstraints(min_length=1, max_length=characters)


def _one_line(text: str) -> str:
    if _BREAKS_A_LINE.search(text):
        raise invalid("Must be one line of printable characters")
    if all(unicodedata.category(character) in {"Cf", "Zs"} for character in text):
        raise invalid("Must not be blank")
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

FREE_FORM_BYTES = 50_000
FREE_FORM_DEPTH = 20


def depth_of(value: JsonValue) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None else 1 + max(map(depth_of, inner), default=0)


def _modest(value: JsonValue) -> JsonValue:
    if len(to_json(value)) > FREE_FORM_BYTES or depth_of(value) > FREE_FORM_DEPTH:
        raise invalid(f"Must be at most {FREE_FORM_BYTES:,} bytes of JSON, nested at most {FREE_FORM_DEPTH} deep")
    return value


FreeForm = Annotated[JsonValue, AfterValidator(_modest)]
FreeFormObject = Annotated[dict[str, JsonValue], AfterValidator(_modest)]


def require_distinct(names: Sequence[str], field: str, key: str = "name") -> None:
    seen: set[str] = set()
    for index, name in enumerate(names):
        if name in seen:
            raise invalid(f"{name!r} is given twice", field, index, key)
        seen.add(name)
