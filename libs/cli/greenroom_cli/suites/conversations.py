from pathlib import Path

from greenroom.files.conversations import CONVERSATIONS_BYTES, read_conversations
from greenroom_cli.suites.files import content_of, refusing, tell
from greenroom_common.api.conversations import RealConversation


def conversations_in(path: Path) -> list[RealConversation]:
    with refusing():
        conversations, notes = read_conversations(content_of(path, CONVERSATIONS_BYTES), str(path))
    tell(notes)
    return conversations
