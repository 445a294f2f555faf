from datetime import datetime
from typing import Annotated

from greenroom_common.api.base import NOT_BLANK, Shape, up_to
from greenroom_common.api.results import Turn
from greenroom_common.api.tests import MESSAGE_CHARACTERS
from greenroom_common.api.tools import Platform


class ChatMessage(Shape):
    text: Annotated[str, up_to(MESSAGE_CHARACTERS), NOT_BLANK]
    platform: Platform = "website"
    allow_real_actions: bool = False
    """Needed for an external agent that acts for real."""


class Chat(Shape):
    """A chat in the playground. Tools behave as in a simulation."""

    id: str
    agent_id: str
    turns: list[Turn]
    updated_at: datetime
