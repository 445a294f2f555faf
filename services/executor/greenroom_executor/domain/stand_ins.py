"""What a tool that is not live tells the agent, and what it shows the customer."""

from collections.abc import Sequence

import regex
from pydantic_core import to_json

from greenroom_common.api.results import Turn
from greenroom_common.api.tools import Display, Mock, Treatment
from greenroom_common.arguments import includes
from greenroom_common.sandbox import names_tool
from greenroom_executor.domain.functions import Arguments, Function, ToolFailed

_DEFAULTS: dict[Treatment, str] = {
    "simulated": '{"status": "ok", "note": "This is test data. Invent no details from it."}',
    "submitted": "The form was submitted.",
    "shown": "The form is shown under your reply. The customer has not filled it in yet.",
    "skipped": "Skipped: this action runs in the visitor's browser. Go on without its result.",
}
# A date is no phone number, and neither is a bare run of digits such as an order number.
_CONTACT_DETAILS = {
    "email": regex.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    "phone": regex.compile(
        r"(?<![\w#.:/-])(?![1-9]\d{7}|\d\d?[./]\d\d?[./]\d|\d{4}-\d\d-\d\d\b)\+?\(?\d(?:[ ()./-]{0,2}\d){7,14}\b"
    ),
}


def stand_in_result(function: Function, arguments: Arguments, mocks: Sequence[Mock]) -> str:
    matching = [each for each in mocks if names_tool(each.tool, function.name) and includes(arguments, each.arguments)]
    if function.treatment == "skipped" or not matching:
        return _DEFAULTS[function.treatment]
    mock = max(matching, key=lambda each: (len(each.arguments), each.tool == function.name))
    if mock.error is not None:
        raise ToolFailed(mock.error)
    return mock.result if isinstance(mock.result, str) else to_json(mock.result).decode()


def display_of(function: Function) -> Display | None:
    """A tool's description is written for the agent, so the customer is shown only its name."""
    tool = function.tool
    title = tool.name.replace("_", " ").replace("-", " ").strip().capitalize()
    if function.treatment == "shown":
        return Display(kind="form", title=title, fields=[field.name for field in tool.fields])
    return Display(kind="handoff", title=title) if tool.kind == "handoff" else None


def customer_turn(text: str, earlier: Sequence[Turn]) -> tuple[Turn, str]:
    """The turn, and its text as the agent gets it. Contact details given after a form count as that form's."""
    forms = [shown for turn in earlier for shown in turn.displayed if shown.kind == "form"]
    found = {name: match[0] for name, pattern in _CONTACT_DETAILS.items() if forms and (match := pattern.search(text))}
    note = f"\n\n[The customer submitted the form {forms[-1].title!r} with these details.]" if found else ""
    return Turn(role="customer", text=text, contact_details=found), text + note
