import base64
import html
import re
from collections.abc import Iterable

MARK = "[secret]"
# A shorter value is no credential, and hiding it would garble ordinary words.
SHORTEST = 6


def spellings(values: Iterable[str]) -> list[re.Pattern[str]]:
    """The forms in which a server may echo these values, longest first."""
    parts = {part for value in values for part in (value, value.split()[-1]) if len(part) >= SHORTEST}
    forms = parts | {base64.b64encode(part.encode()).decode() for part in parts} | set(map(html.escape, parts))
    return [re.compile("".join(map(_however_escaped, form))) for form in sorted(forms, key=len, reverse=True)]


def redact(text: str, hidden: Iterable[re.Pattern[str]]) -> str:
    for form in hidden:
        text = form.sub(MARK, text)
    return text


def _however_escaped(character: str) -> str:
    """Encoders of URLs and of JSON differ in what they escape, and JSON may sit inside a JSON string."""
    if character.isalnum():
        return character
    plain = "[ +]" if character == " " else re.escape(character)
    return rf"(?:(?i:%|\\{{1,2}}u00)(?i:{ord(character):02x})|\\{{0,3}}{plain})"
