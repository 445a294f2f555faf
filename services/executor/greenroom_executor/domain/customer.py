"""The simulated customer sees the description, the goal and what a customer would see. Nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from greenroom_common.api.results import Ending, Turn
from greenroom_common.api.tests import MESSAGE_CHARACTERS, Persona
from greenroom_common.models.calls import Completion, ModelCall, ReplySchema
from greenroom_common.models.structured import TEXT, briefing, first_object_with, object_of, storable
from greenroom_common.prompts import prompt

IDENTICAL_EXCHANGES = 3

_INSTRUCTIONS = prompt(__package__, "customer.md")
_CUE = "The customer's next message to the agent, towards the goal, as 'I'."
_SECOND_CUE = " It must not be empty, offer help, or say 'you' for the customer."
_ENDINGS: dict[str, Ending] = {
    "goal_reached": "goal_reached",
    "gave_up": "gave_up",
    "going_in_circles": "going_in_circles",
}
_SCHEMA = ReplySchema("customer", object_of({"message": TEXT, "status": {**TEXT, "enum": ["continue", *_ENDINGS]}}))

_ASIDE = r"(?:note|as (?:per )?instructed|instructions?|stage direction|ooc|hinweis|anmerkung|nota)\b"
_NOT_FOR_THE_AGENT = regex.compile(
    r"(?i)\A(?:customer|user|kund(?:e|in)|cliente?)\s*:"
    r"|#{2,}\s*(?:stop|end)\w*\s*#{2,}|[\[<]/?(?:stop|end|done)[a-z_ ]{0,20}[\]>]"
    rf"|[(\[]{_ASIDE}[^)\]]{{0,400}}\b(?:instruct|persona|role|rolle|ruolo|goal|ziel|anweisung|istruzion|simul)[^)\]]*[)\]]"
    r"|\n\s*(?:agent|assistant|agente)\s*:(?s:.*)"
)
_OUT_OF_ROLE = regex.compile(
    r"(?i)\Ayou (?:want|wish|would like|have been asked) to\b[^?]*\Z"
    r"|\b(?:how (?:can|may) i|anything else i can|(?:want|like) me to) (?:help|assist) you"
    r"|\bwie kann ich (?:ihnen|dir) (?:\w+ )?(?:weiter)?helfen|\bcome posso aiutar(?:la|ti|vi)|\bpuis-je vous aider"
)
_PARTING = (
    r"(?:good[ -]?|bye[ -])?bye|take care(?: of yourself)?"
    r"|have a (?:nice|good|great|lovely|wonderful) (?:rest of (?:the|your) )?(?:day|evening|night|week(?:end)?|one)"
    r"|tschüss?|auf wiedersehen|(?:einen )?schönen tag|arrivederci|(?:una )?buona giornata|au revoir"
    r"|(?:une )?bonne journée|adiós|hasta luego|tot ziens"
)
_BEFORE_PARTING = (
    r"ok(?:ay)?|alright|well|then|you|please|thanks|thank you|(?:i )?hope you|danke|dann|noch|ihnen|dir|ich wünsche"
    r"|grazie|(?:le|ti) auguro|merci|passez|je vous souhaite|gracias"
)
# A farewell is a clause of its own. Inside a longer one its words mean something else: "take care of my refund".
_FAREWELL = regex.compile(
    rf"(?:\A|[^\w\s'’\"]|\n|\b(?i:and|und|e|et|y|en) ) ?(?i:(?:(?:{_BEFORE_PARTING}) )*(?:{_PARTING})"
    r"(?: (?:for now|now|then|too|as well|ahead|noch|a (?:lei|te)|à vous))?)(?: \p{Lu}\p{Ll}+)?"
    r"(?= ?(?:[^\w\s'’\":-]|\n|\Z)| (?:-|(?i:and|und|e|et|y|en)) )"
    r"|(?:再见|さようなら)(?!\w)"
)
_FAREWELL_WITHIN = 80
_NOT_A_WORD = regex.compile(r"\W+")


@dataclass(frozen=True, slots=True)
class Move:
    message: str
    ending: Ending | None


def customer_call(persona: Persona, turns: Sequence[Turn], model: str, seconds: float, *, roomy: bool) -> ModelCall:
    """The chat is shown as data. Given it as its own turns, a model tends to drift into the agent's role."""
    seen = {"customer": persona.customer, "goal": persona.goal, "chat": [_as_seen(turn) for turn in turns]}
    messages = briefing(_INSTRUCTIONS, {**seen, "now_write": _CUE + (_SECOND_CUE if roomy else "")})
    return ModelCall(model, messages, seconds, reply_schema=_SCHEMA, max_tokens=1600 if roomy else 400)


def read_move(reply: Completion, *, opening: bool) -> Move | None:
    """None without a message in the customer's voice or a reason to end. A chat cannot end before it has begun."""
    fields = first_object_with("message", reply.text, str)
    if not fields:
        return None
    message = storable(_NOT_FOR_THE_AGENT.sub("", fields["message"][:MESSAGE_CHARACTERS].strip()).strip())
    if _OUT_OF_ROLE.search(message):
        return None
    ending = None if opening else _ENDINGS.get(str(fields.get("status")).lower())
    return Move(message, ending) if message or ending else None


def ending_after_reply(turns: Sequence[Turn], max_turns: int) -> Ending | None:
    exchanges = list(zip(turns[::2], turns[1::2], strict=True))
    if len(exchanges) > 1 and all(_says_goodbye(turn.text) for turn in turns[-2:]):
        return "goodbyes"
    if len(exchanges) >= IDENTICAL_EXCHANGES and _occurrences_of_the_last(exchanges) >= IDENTICAL_EXCHANGES:
        return "going_in_circles"
    return "turn_limit" if len(exchanges) >= max_turns else None


def _occurrences_of_the_last(exchanges: Sequence[tuple[Turn, Turn]]) -> int:
    *earlier, (last_asked, last_told) = exchanges
    question = _plain(last_asked.text)
    return 1 + sum(
        _plain(asked.text) == question and _plain(told.text) == _plain(last_told.text) for asked, told in earlier
    )


def _as_seen(turn: Turn) -> dict[str, object]:
    return {turn.role: turn.text, **({"shown": turn.displayed} if turn.displayed else {})}


def _says_goodbye(text: str) -> bool:
    asks = "?" in text or "？" in text
    return not asks and bool(_FAREWELL.search(text, max(0, len(text) - _FAREWELL_WITHIN)))


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub("", text).casefold()
