"""Web search through SearXNG's JSON API, and reading the pages that it found."""

import re

import httpx2
from selectolax.lexbor import LexborHTMLParser

from greenroom_common.egress.client import why_unreachable
from greenroom_executor.domain.functions import ToolFailed

HITS = 8
_BLOCKS = "p, div, li, tr, td, th, br, h1, h2, h3, h4, h5, h6"


async def search(http: httpx2.AsyncClient, provider_url: str, query: str) -> list[dict[str, str]]:
    url = f"{provider_url.rstrip('/').removesuffix('/search')}/search"
    try:
        response = await http.get(url, params={"q": query[:500], "format": "json"})
        if not response.is_success:
            advice = " Its settings must list json under search.formats." if response.status_code == 403 else ""
            raise ToolFailed(f"The search provider answered {response.status_code}.{advice}")
        return [
            {"title": str(hit.get("title", "")), "url": str(hit["url"]), "text": str(hit.get("content", ""))[:500]}
            for hit in response.json()["results"][:HITS]
        ]
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolFailed(f"The search failed: {why_unreachable(error)}.") from None
    except ValueError, LookupError, TypeError, AttributeError:
        raise ToolFailed("The search provider did not answer like SearXNG.") from None


async def read_page(http: httpx2.AsyncClient, url: str) -> str:
    try:
        response = await http.get(url, follow_redirects=True)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolFailed(f"The page cannot be read: {why_unreachable(error)}.") from None
    content_type = response.headers.get("content-type", "text/html").lower()
    if not response.is_success or not re.search("text|json|xml", content_type):
        raise ToolFailed(f"The page cannot be read: it answered {response.status_code}, as {content_type[:60]}.")
    return _visible_text(response.text[:1_000_000]) if "html" in content_type else response.text


def _visible_text(html: str) -> str:
    page = LexborHTMLParser(html)
    page.strip_tags(["head", "script", "style", "noscript", "template", "svg", "nav"])
    for block in page.css(_BLOCKS):
        block.insert_after("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.text().splitlines())))
