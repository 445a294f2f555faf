import re
from urllib.parse import quote, urlencode


def url(*steps: str | int, **query: object) -> str:
    """One of the console's own addresses. Empty parameters are left out."""
    given = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(str(step), safe="") for step in steps) + (f"?{given}" if given else "")


def own(address: str) -> str:
    """Where to go on to. Whatever a browser could read as another site becomes the first page."""
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"
