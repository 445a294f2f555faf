"""What holds for every request: forms come from our own pages, and pages run only our own files."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def guarded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                lasting = scope["path"].startswith("/static/") and message["status"] == 200
                MutableHeaders(scope=message).update(
                    {**_HEADERS, "Cache-Control": "max-age=86400" if lasting else "no-store"}
                )
            await send(message)

        allowed = scope["method"] in {"GET", "HEAD"} or _from_our_page(Headers(scope=scope))
        answering = app if allowed else PlainTextResponse("This form was not sent from Greenroom's own page.", 403)
        await answering(scope, receive, with_headers)

    return serve


def _from_our_page(headers: Headers) -> bool:
    """No page can set either header. Browsers leave the first out over plain HTTP, except on loopback."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return urlsplit(headers.get("origin", "")).netloc == headers.get("host")
