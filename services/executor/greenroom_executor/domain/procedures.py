"""A procedure is handed to the agent one step at a time. Its place lives only in the case."""

from collections.abc import Mapping, Sequence

from greenroom_common.api.agents import Procedure
from greenroom_executor.domain.functions import ToolFailed

type Place = tuple[str, int]


def start(procedures: Sequence[Procedure], name: object) -> Place:
    for procedure in procedures:
        if procedure.name.casefold() == str(name).strip().casefold():
            return procedure.name, 0
    raise ToolFailed(f"There is no such procedure. There are: {', '.join(each.name for each in procedures)}.")


def finish_step(procedures: Sequence[Procedure], place: Place | None) -> Place | None:
    steps = next((each.steps for each in procedures if place and each.name == place[0]), None)
    if place is None or steps is None:
        raise ToolFailed("No procedure is under way.")
    return (place[0], place[1] + 1) if place[1] + 1 < len(steps) else None


def describe(procedures: Sequence[Procedure], place: Place | None, functions: Mapping[str, Sequence[str]]) -> str:
    """`functions` are those that the sandbox offers, by tool: a step cannot reach one that is off."""
    if place is None:
        return "The procedure is finished."
    steps = next(each.steps for each in procedures if each.name == place[0])
    step, action = steps[place[1]], ""
    if step.tool:
        offered = functions.get(step.tool)
        action = f" Use {' or '.join(offered)}." if offered else f" The tool {step.tool} is not available."
    return f"Step {place[1] + 1} of {len(steps)}: {step.instruction}{action}"
