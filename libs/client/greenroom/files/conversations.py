"""Real conversations from JSON Lines: in our own shape, or as logs of OpenAI-style messages."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from greenroom.files.decoding import decoded
from greenroom.files.fields import ROLES, as_typed, field_name, in_plain_words
from greenroom.files.formats import require_size
from greenroom.files.json_text import json_values
from greenroom.files.remarks import MOST_PROBLEMS, FileRefused, Remark
from greenroom.files.times import read_time
from greenroom_common.api.base import invalid
from greenroom_common.api.conversations import NO_PARENT, ConversationMessage, RealConversation
from greenroom_common.api.problems import field_path
from greenroom_common.digests import digest

CONVERSATIONS_BYTES = 256 * 2**20
_UNSEEN_ROLES = {"system", "developer", "tool", "function"}
_OPENAI_FIELDS = {"content", "refusal", "tool_calls", "function_call"}
_OTHER_NAMES = {"id": ("conversation_id",), "time": ("timestamp", "created_at", "created", "date")}


class ReadConversations(NamedTuple):
    conversations: list[RealConversation]
    notes: list[Remark]


class _NothingSaid(Exception):
    pass


def read_conversations(content: bytes, name: str) -> ReadConversations:
    """All of them, or `FileRefused` with every problem."""
    require_size(content, name, CONVERSATIONS_BYTES)
    problems: list[Remark] = []
    notes: list[Remark] = []
    by_id: dict[str, RealConversation] = {}
    unused: set[str] = set()
    for place, record in _records(decoded(content, name, notes), name, problems):
        if len(problems) > MOST_PROBLEMS:
            break
        try:
            conversation = _CONVERSATION.validate_python(record, context=unused)
        except ValidationError as error:
            for at, message in map(in_plain_words, error.errors()):
                problems.append(Remark(f"{place}: {field_path(at)}" if at else place, message))
        except _NothingSaid:
            notes.append(Remark(place, "Left out: neither a customer nor the agent says anything"))
        else:
            if conversation.id in by_id:
                notes.append(Remark(place, f"Replaces an earlier conversation with the id {conversation.id!r}"))
            by_id[conversation.id] = conversation
    if problems:
        raise FileRefused(problems)
    if not by_id:
        notes.append(Remark(name, "There are no conversations in it"))
    if unused:
        notes.append(Remark(name, f"Left out: the fields {', '.join(sorted(unused)[:20])}"))
    return ReadConversations(list(by_id.values()), notes)


def _records(text: str, name: str, problems: list[Remark]) -> Iterator[tuple[str, Any]]:
    for line, value in json_values(text, name, problems):
        if isinstance(value, dict) and list(value) == ["conversations"]:
            value = value["conversations"]
        if not isinstance(value, list):
            yield f"{name}:{line}", value
        elif value and isinstance(value[0], dict) and "role" in value[0]:
            yield f"{name}:{line}", {"messages": value}
        else:
            yield from ((f"{name}:{line}: [{index}]", each) for index, each in enumerate(value))


def _conversation(record: Any, info: Any) -> Any:
    if not isinstance(fields := as_typed(record), dict):
        raise invalid("Must be an object with `messages`")
    fields = {key: value for key, value in fields.items() if not isinstance(value, str) or value.strip()}
    for own, others in _OTHER_NAMES.items():
        if found := next((key for key in (own, *others) if key in fields), None):
            fields[own] = fields.pop(found)
    info.context.update(fields.keys() - RealConversation.model_fields.keys())
    fields = {key: value for key, value in fields.items() if key in RealConversation.model_fields}
    if "id" not in fields:  # importing the same file again then adds nothing
        fields["id"] = f"log_{digest(json.dumps(fields, sort_keys=True))}"
    if isinstance(fields.get("channel"), str):
        fields["channel"] = field_name(fields["channel"])
    if isinstance(fields.get("time"), str):
        try:
            fields["time"] = read_time(fields["time"])
        except ValueError as error:
            raise invalid(str(error), "time") from None
    if isinstance(fields.get("messages"), list):
        messages = [_message(each, index, info.context) for index, each in enumerate(fields["messages"])]
        fields["messages"] = _seen_by_the_customer(messages)
    return fields


def _message(given: Any, index: int, unused: set[str]) -> dict[str, Any]:
    if not isinstance(fields := as_typed(given), dict):
        raise invalid("Must be an object with a `role` and a `text`", "messages", index)
    role = field_name(str(fields.get("role")))
    if role not in ROLES and role not in _UNSEEN_ROLES:
        raise invalid("Must be customer, agent, user, assistant, system or tool", "messages", index, "role")
    message = {key: value for key, value in fields.items() if key in ConversationMessage.model_fields}
    said = fields.get("text") or fields.get("content", fields.get("text", fields.get("refusal")))
    if said is None and (fields.keys() & {"tool_calls", "function_call"} or role in _UNSEEN_ROLES):
        return message | {"role": None}
    if said is None and "attachments" not in fields and "content" not in given:
        raise invalid("Give a `text` or a `content`", "messages", index)
    if isinstance(said, list):
        parts = [part if isinstance(part, dict) else {"text": part} for part in said]
        texts = [part.get("text", part.get("refusal")) for part in parts]
        texts = [text.get("value") if isinstance(text, dict) else text for text in texts]  # the Assistants API
        said = "\n".join(text for text in texts if isinstance(text, str))
        files = [{"type": part.get("type")} for part, text in zip(parts, texts, strict=True) if text is None]
        message.setdefault("attachments", [file for file in files if not str(file["type"]).startswith("tool_")])
    if isinstance(message.get("thumb"), str):
        message["thumb"] = field_name(message["thumb"]) or None
    if role in ROLES:
        unused.update(f"messages[].{key}" for key in fields.keys() - message.keys() - _OPENAI_FIELDS)
    silent = "text" not in fields and not said and not message.get("attachments")
    return message | {"role": None if silent else ROLES.get(role), "text": said or ""}


def _seen_by_the_customer(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drops those without a role. In a tree, what followed one of them then follows what it followed."""
    if any("parent" in message for message in messages):
        stand_ins: dict[str, Any] = {}
        previous: Any = NO_PARENT
        for index, message in enumerate(messages):
            parent = message.get("parent", previous)
            message["parent"] = stand_ins.get(str(parent), parent)
            previous = message.setdefault("id", str(index))
            if not message["role"]:
                stand_ins[str(previous)] = message["parent"]
    if not (seen := [message for message in messages if message["role"]]):
        raise _NothingSaid
    return seen


_CONVERSATION: TypeAdapter[RealConversation] = TypeAdapter(Annotated[RealConversation, BeforeValidator(_conversation)])
