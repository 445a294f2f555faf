"""From an answer in a conversation to the messages that a test of it starts from."""

from greenroom_common.api.conversations import NO_PARENT, AnswerDraft, ConversationMessage, RealConversation
from greenroom_common.api.problems import Invalid, NotFound
from greenroom_common.api.tests import MOST_MESSAGES, Message


def linked(conversation: RealConversation) -> list[ConversationMessage]:
    """The messages, each with its id and its parent spelt out."""
    ids = conversation.message_ids
    return [
        message.model_copy(update={"id": own, "parent": before if message.parent is None else message.parent})
        for message, own, before in zip(conversation.messages, ids, [NO_PARENT, *ids], strict=False)
    ]


def draft_from(conversation: RealConversation, message_id: str, test_id: str | None) -> AnswerDraft:
    by_id = {message.id: message for message in linked(conversation)}
    if (answer := by_id.get(message_id)) is None:
        raise NotFound(f"There is no message {message_id!r} in this conversation.")
    if answer.role != "agent":
        raise Invalid.field("message_id", "That is the customer's message; choose an answer of the agent's")
    branch = [answer]
    while parent := by_id.get(branch[-1].parent):
        branch.append(parent)
    branch.reverse()
    while branch and branch[-1].role == "agent":
        branch.pop()
    return AnswerDraft(
        conversation=_text_only(branch),
        refusal=_why_not(branch),
        original_answer=answer.text,
        thumb=answer.thumb,
        test_id=test_id,
    )


def _why_not(branch: list[ConversationMessage]) -> str | None:
    if not branch:
        return "No message of the customer's comes before this answer."
    causes = {
        "holds attachments, which a test cannot replay": any(message.attachments for message in branch),
        "opens with the agent's greeting, and a test opens with the customer": branch[0].role == "agent",
        "has a message without text": any(not each.text.strip() and not each.attachments for each in branch),
        f"has more than {MOST_MESSAGES} messages": len(branch) > MOST_MESSAGES,
    }
    found = [cause for cause, applies in causes.items() if applies]
    return f"This branch {', and '.join(found)}." if found else None


def _text_only(branch: list[ConversationMessage]) -> list[Message]:
    messages = [Message(role=each.role, text=each.text) for each in branch if each.text.strip()][-MOST_MESSAGES:]
    asked = [index for index, message in enumerate(messages) if message.role == "customer"]
    return messages[asked[0] : asked[-1] + 1] if asked else []
