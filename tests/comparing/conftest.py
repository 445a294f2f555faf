from tests.external.conftest import bot

__all__ = ["bot"]
