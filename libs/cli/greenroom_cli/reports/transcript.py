from collections.abc import Sequence

from pydantic_core import to_json
from rich.text import Text

from greenroom_cli.terminal import shortened
from greenroom_common.api.results import Turn


def doings(turn: Turn, most: int) -> list[str]:
    """The tools used and what was displayed, as they go under a reply."""
    lines = [
        f"tool {use.name} {shortened(to_json(use.arguments).decode(), most // 3)} "
        f"[{'not sent again' if use.repeated else use.treatment}] → {shortened(use.result, most // 3)}"
        for use in turn.tools
    ]
    lines += [f"{shown.kind} shown: {shown.title} {', '.join(shown.fields)}".strip() for shown in turn.displayed]
    lines += [f"{kind} recognised: {value}" for kind, value in turn.contact_details.items()]
    return [shortened(line, most) for line in lines]


def transcript(turns: Sequence[Turn], most: int) -> Text:
    lines = []
    for turn in turns:
        lines.append(Text.assemble((f"{turn.role.capitalize()}: ", "bold"), shortened(turn.text, most)))
        lines += [Text(f"  ↳ {line}", "cyan") for line in doings(turn, most)]
    return Text("\n").join(lines)
