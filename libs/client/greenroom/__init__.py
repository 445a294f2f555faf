"""The Python client for Greenroom's API. Its names load on first use, so that reading a file needs no HTTP library."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greenroom.exports import *  # noqa: F403
else:

    def __getattr__(name):
        exports = import_module("greenroom.exports")
        if name != "__all__" and name not in exports.__all__:
            raise AttributeError(f"module 'greenroom' has no attribute {name!r}")
        return getattr(exports, name)

    def __dir__():
        return __getattr__("__all__")
