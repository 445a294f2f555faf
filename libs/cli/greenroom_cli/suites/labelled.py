"""Answers that people have labelled, as JSON Lines."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError

from greenroom_cli.errors import UsageError
from greenroom_common.api.base import NOT_BLANK, Shape, up_to
from greenroom_common.api.problems import field_error
from greenroom_common.api.tests import MOST_MESSAGES, Expectation, Message

MOST_FAULTS = 20
_HOWEVER_TYPED = BeforeValidator(lambda word: "_".join(str(word).lower().split()))


class LabelledMessage(Message):
    role: Annotated[Literal["customer", "agent"], _HOWEVER_TYPED]


class LabelledRequirement(Shape):
    text: Expectation
    label: Annotated[Literal["met", "not_met"], _HOWEVER_TYPED]


class LabelledAnswer(Shape):
    id: Annotated[str, BeforeValidator(str)] = ""
    conversation: Annotated[list[LabelledMessage], Field(max_length=MOST_MESSAGES)] = []
    answer: Annotated[str, up_to(100_000), NOT_BLANK]
    requirements: Annotated[list[LabelledRequirement], Field(min_length=1, max_length=40)]


def read_labelled(path: Path) -> list[LabelledAnswer]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise UsageError(f"{path}: save the file as UTF-8") from None
    rows, faults = [], []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                row = LabelledAnswer.model_validate_json(line, extra="ignore")
                rows.append(row if row.id else row.model_copy(update={"id": f"line {number}"}))
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                faults.append(f"{path}:{number}: not valid JSON. Each line holds one whole answer, as a JSON object")
                continue
            fault = field_error(error.errors()[0])
            faults.append(": ".join(filter(None, (f"{path}:{number}", fault.field, fault.message))))
    if faults or not rows:
        raise UsageError("\n".join(faults[:MOST_FAULTS]) or f"{path} holds no answers")
    return rows
