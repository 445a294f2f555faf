"""Results go to standard output; progress and complaints go to standard error."""

import re
import sys

# A model's or a customer's text could otherwise move the cursor, or rewrite what is already shown.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def shortened(text: str, most: int) -> str:
    line = " ".join(text[: most * 4].split())
    return printable(line if len(line) <= most else line[: most - 1] + "…")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(f"greenroom: {message}")
