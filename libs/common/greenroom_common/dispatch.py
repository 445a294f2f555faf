"""The port between the gateway and the services, as a direct call."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

from greenroom_common.requests.base import Request

type Handlers = Mapping[type[Request[Any]], Callable[[Any], Awaitable[Any]]]


def handlers_in(*owners: object) -> Handlers:
    """Finds the public methods whose only parameter is a `Request`."""
    found = {}
    for owner in owners:
        for name, method in inspect.getmembers(owner, inspect.iscoroutinefunction):
            kinds = [parameter.annotation for parameter in inspect.signature(method).parameters.values()]
            takes_a_request = len(kinds) == 1 and inspect.isclass(kinds[0]) and issubclass(kinds[0], Request)
            if takes_a_request and not name.startswith("_"):
                found[kinds[0]] = method
    return found


class DirectServices:
    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers

    async def ask[Reply](self, request: Request[Reply]) -> Reply:
        return cast(Reply, await self._handlers[type(request)](request))
