from typing import Any

from greenroom import Greenroom
from greenroom.transport import Transport, path
from greenroom_common.api.paging import Page


class Api(Greenroom):
    """The public client, on connections that all visitors share."""

    def __init__(self, shared: Transport, credential: str) -> None:
        self._api = shared.acting_as(credential)

    def page[Item](self, kind: type[Item], *steps: str, **query: Any) -> Page[Item]:
        """One page of a list, where the client's own methods would read it all."""
        given = {name: value for name, value in query.items() if value}
        return self._api.call(Page[kind], "GET", path(*steps), **given)  # type: ignore[valid-type]
