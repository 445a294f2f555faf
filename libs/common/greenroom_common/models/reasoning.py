"""Hidden reasoning that some servers leave in a reply's text. Pure."""

import re

_TAGS = "think|thinking|reasoning"
_LEADING_BLOCKS = re.compile(rf"(?:\s*<({_TAGS})>.*?(?:</\1>|\Z))+", re.DOTALL | re.IGNORECASE)
# Some chat templates open the block in the prompt, so the reply holds only its end, on a line of its own.
_UNOPENED_BLOCK = re.compile(r"\A(?:(?!<think>).)*?</think>[ \t]*(?:\n|\Z)", re.DOTALL)


def reasoning_length(text: str) -> int:
    if "<" in text and (block := _LEADING_BLOCKS.match(text) or _UNOPENED_BLOCK.match(text)):
        return block.end()
    return 0


def without_reasoning(text: str) -> str:
    return text[reasoning_length(text) :].strip()


def without_reasoning_ends(text: str) -> str:
    """For text that a model may quote: all of its reply before such a tag would be taken for reasoning."""
    return text.replace("</think>", "</ think>")
