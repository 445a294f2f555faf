"""What a page is given: the request, what was typed, and the API as the person who is signed in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from greenroom.transport import Transport
from greenroom_common.api.access import Me
from greenroom_common.api.addresses import THIS_MACHINE
from greenroom_common.api.problems import Forbidden, TooLarge, Unauthenticated
from greenroom_common.settings import Settings
from greenroom_console.api import Api
from greenroom_console.domain.form import Form
from greenroom_console.rendering import language_of, templates, translations
from greenroom_console.seals import SECONDS, Purpose, Seals

COOKIE_CHARACTERS = 4000
FIELD_BYTES = 4 * 2**20
MOST_FIELDS = 2000


@dataclass(frozen=True, slots=True)
class Console:
    settings: Settings
    gateway: Transport
    seals: Seals


class Guest:
    def __init__(self, request: Request) -> None:
        self.request, self.form = request, Form()
        self.query = Form(request.query_params.multi_items())
        self.console: Console = request.app.state.console
        self.language = language_of(request.cookies.get("language", ""), request.headers.get("accept-language", ""))
        self._ = translations(self.language).gettext

    @property
    def by_script(self) -> bool:
        return "greenroom-script" in self.request.headers

    @property
    def here(self) -> str:
        path, query = self.request.scope["raw_path"], self.request.scope["query_string"]
        return bytes(path + b"?" + query if query else path).decode("latin-1")

    def show(self, template: str, status: int = 200, **context: Any) -> Response:
        page = templates(self.language).get_template(f"{template}.html")
        return HTMLResponse(page.render({"visit": self, "me": None, **context}), status)

    def go(self, address: str) -> Response:
        """Our script would follow a redirect, and then have to load the page a second time."""
        return Response(None, 204, {"Location": address}) if self.by_script else RedirectResponse(address, 303)

    def kept(self, purpose: Purpose) -> str | None:
        seals = self.console.seals
        return seals.open(purpose, self.request.cookies.get(seals.cookie(purpose), ""))

    def keep(self, response: Response, purpose: Purpose, text: str | None, path: str = "/") -> Response:
        """None forgets it."""
        seals = self.console.seals
        sealed, seconds = ("", 0) if text is None else (seals.seal(purpose, text), SECONDS[purpose])
        if len(sealed) > COOKIE_CHARACTERS:
            raise TooLarge(self._("This is too much for the browser to remember."))
        secure = not self.console.settings.local and self.request.url.hostname not in THIS_MACHINE
        response.set_cookie(seals.cookie(purpose), sealed, seconds, path=path, secure=secure, httponly=True)
        return response

    async def read_form(self) -> None:
        if self.request.method == "POST":
            sent = await self.request.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=FIELD_BYTES)
            self.form = Form((name, value) for name, value in sent.multi_items() if isinstance(value, str))


class Visit(Guest):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if (credential := self.kept("session")) is None:
            raise Unauthenticated("Nobody is signed in.")
        self.api = Api(self.console.gateway, credential)

    @cached_property
    def me(self) -> Me:
        return self.api.me()

    @property
    def can_edit(self) -> bool:
        return self.me.role == "editor" or self.is_admin

    @property
    def is_admin(self) -> bool:
        return self.me.role in {"admin", "owner"}

    def require_editor(self) -> None:
        """For pages that hold only controls. The API checks whatever they then send."""
        if not self.can_edit:
            raise Forbidden(self._("Your role lets you read, but not change anything."))

    def show(self, template: str, status: int = 200, **context: Any) -> Response:
        return super().show(template, status, **{"me": self.me, "can_edit": self.can_edit, **context})


async def _guest(request: Request) -> Guest:
    await (guest := Guest(request)).read_form()
    return guest


async def _visit(request: Request) -> Visit:
    await (visit := Visit(request)).read_form()
    return visit


Anyone = Annotated[Guest, Depends(_guest)]
Visiting = Annotated[Visit, Depends(_visit)]
