"""A test while it is in the editor, where it need not be valid yet."""

from dataclasses import dataclass, field
from typing import Any, Self

from greenroom_common.api.conversations import AnswerDraft, AnswerPlace, AnswerToSave, SuggestionRequest
from greenroom_common.api.tests import Message, ReplayTest, SavedTest, SimulationTest, TestDefinition
from greenroom_console.domain.form import Form, listed

type Line = dict[str, str]

_TEXTS = ("expectation", "name", "customer", "goal", "criteria", "first_message", "max_turns", "allow_read_only")
_CARRIED = ("test_id", "version", "conversation_id", "chat_id", "message_id", "original_answer", "thumb", "refusal")


@dataclass
class Editing:
    simulation: bool = False
    messages: list[Line] = field(default_factory=lambda: [{"role": "customer", "text": ""}])
    tags: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=lambda: {"max_turns": "6"})
    carried: dict[str, str] = field(default_factory=dict)
    """Which test this is, and which answer it comes from. It travels in hidden fields."""

    @classmethod
    def typed(cls, form: Form) -> Self:
        return cls(
            form["kind"] == "simulation",
            [{"role": role, "text": text} for role, text in zip(form.all("role"), form.all("text"), strict=False)],
            list(dict.fromkeys([*form.all("tag"), *listed(form["tags"])])),
            {name: form[name] for name in _TEXTS},
            {name: form[name] for name in _CARRIED if form[name]},
        )

    @classmethod
    def saved(cls, test: SavedTest) -> Self:
        given = test.definition.model_dump()
        origin = {"original_answer": test.origin.answer, "thumb": test.origin.thumb or ""} if test.origin else {}
        return cls(
            given["kind"] == "simulation",
            given.get("conversation", []),
            given["tags"],
            {name: str(given.get(name) or "") for name in _TEXTS},
            {"test_id": test.id, "version": str(test.version), **origin},
        )

    @classmethod
    def from_answer(cls, place: AnswerPlace, draft: AnswerDraft) -> Self:
        carried = place.model_dump() | draft.model_dump(include={"original_answer", "thumb", "refusal"})
        return cls(
            messages=[message.model_dump() for message in draft.conversation] or cls().messages,
            texts={"expectation": draft.expectation},
            carried={name: value for name, value in carried.items() if value},
        )

    @property
    def earlier(self) -> list[list[Line]]:
        """The messages before the tested one, in groups that each begin with the customer and are removed together."""
        groups: list[list[Line]] = []
        for message in self.messages[:-1]:
            if not groups or message["role"] == "customer":
                groups.append([])
            groups[-1].append(message)
        return groups

    def add_pair(self) -> None:
        self.messages[-1:-1] = [{"role": "customer", "text": ""}, {"role": "agent", "text": ""}]

    def remove_pair(self, number: int) -> None:
        self.messages[:-1] = [each for place, group in enumerate(self.earlier) if place != number for each in group]

    def definition(self, before: TestDefinition | None = None) -> TestDefinition:
        """The editor has no fields for mocks and tool checks, so those of the saved test are kept."""
        kept: dict[str, Any] = before.model_dump(include={"id", "mocks", "tool_checks"}) if before else {}
        if not self.simulation:
            return ReplayTest(**kept, **self._replay())
        briefs = {name: self.texts[name] for name in ("name", "customer", "goal", "criteria", "max_turns")}
        return SimulationTest(
            **kept,
            **briefs,
            tags=self.tags,
            first_message=self.texts["first_message"].strip() or None,
            allow_read_only=bool(self.texts["allow_read_only"]),
        )

    def answer_to_save(self) -> AnswerToSave:
        place = {name: self.carried.get(name) for name in AnswerPlace.model_fields}
        return AnswerToSave(**place, **self._replay())

    def suggestion_request(self, want: str) -> SuggestionRequest:
        if self.simulation:
            conversation, expectation = [Message(role="customer", text=self.texts["goal"])], self.texts["criteria"]
            return SuggestionRequest(want=want, conversation=conversation, expectation=expectation.strip() or None)
        expectation = self.texts["expectation"]
        return SuggestionRequest(want=want, conversation=self.messages, expectation=expectation.strip() or None)

    def _replay(self) -> dict[str, Any]:
        return {"conversation": self.messages, "expectation": self.texts["expectation"], "tags": self.tags}
