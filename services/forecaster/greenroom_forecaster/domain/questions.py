"""What each customer asked, without greetings or personal details."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from greenroom_common.messages.forecasts import Asked, Traffic
from greenroom_common.prompts import prompt
from greenroom_forecaster.domain.personal_details import MARK, without_details

CHARACTERS = 400
# An opening as short as this may be a greeting that we do not know, so the next message is read too.
SHORT = 20
MOST_TESTED = 2000

_PLEASANTRIES = frozenset(prompt(__package__, "pleasantries.txt").casefold().split())
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:'\p{L}+)?")
_AFTER_A_CLAUSE = regex.compile(r"(?<=[,.!?;:،]\s|[\n，。！？、])")


@dataclass(frozen=True, slots=True)
class Questions:
    asked: dict[str, list[Asked]]
    """Each distinct question, with the conversations that ask it."""
    tested: list[str]

    @property
    def texts(self) -> list[str]:
        """Everything that is to be compared."""
        return [*self.asked, *self.tested] if self.asked else []


def questions_in(traffic: Traffic) -> Questions:
    asked: dict[str, list[Asked]] = {}
    spellings: dict[str, str] = {}
    for conversation in traffic.asked:
        if question := _question(conversation.messages, traffic.instructions):
            spelling = spellings.setdefault(" ".join(words_in(question)), question)
            asked.setdefault(spelling, []).append(conversation)
    # A test of several turns is about how it opens, and about the last message, whose answer is graded.
    turns = [text.split("\n") for text in traffic.tested[-MOST_TESTED:]]
    tested = (_question(part, traffic.instructions) for each in turns for part in (each, each[-1:]))
    return Questions(asked, list(dict.fromkeys(filter(None, tested)))[-MOST_TESTED:])


def words_in(text: str) -> list[str]:
    return _WORD.findall(MARK.sub(" ", text).casefold().replace("’", "'"))


def _question(messages: Iterable[str], public: str) -> str:
    question = ""
    for message in messages:
        clauses = _AFTER_A_CLAUSE.split(without_details(message, public))
        said = "".join(clause for clause in clauses if not _PLEASANTRIES.issuperset(words_in(clause)))
        question = " ".join(f"{question} {said}".split())
        if len(question.encode()) > SHORT:
            break
    return question[:CHARACTERS]
