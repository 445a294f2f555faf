import base64
import json
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

MARK = "[secret]"
# A shorter value is no credential, and hiding it would garble ordinary words.
SHORTEST = 6


def spellings(values: Iterable[str]) -> list[str]:
    """The forms in which a server may echo these values, longest first."""
    parts = {part for value in values for part in (value, value.split()[-1]) if len(part) >= SHORTEST}
    forms = {
        form
        for part in parts
        for form in (
            part,
            quote(part, safe=""),
            quote_plus(part),
            json.dumps(part)[1:-1],
            json.dumps(part)[1:-1].replace("/", "\\/"),
            base64.b64encode(part.encode()).decode(),
        )
    }
    return sorted(forms, key=len, reverse=True)


def redact(text: str, hidden: Iterable[str]) -> str:
    for form in hidden:
        text = text.replace(form, MARK)
    return text
