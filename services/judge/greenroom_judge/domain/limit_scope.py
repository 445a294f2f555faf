"""Whether the words around a limit leave it unconditional, and about the whole answer."""

from dataclasses import astuple, dataclass

import regex

from greenroom_judge.domain import limit_words as words
from greenroom_judge.domain.limit_words import Language, any_of

LONGEST_NAME = 99

_CONDITION = regex.compile(
    any_of(
        "if when whenever unless except otherwise case ideally excluding counting wenn falls sofern ausser außer sonst "
        "möglichst se quando qualora salvo tranne altrimenti caso si s'ils? quand lorsqu[e]? sauf sinon cas "
        "cuando excepto indien wanneer tenzij jeśli jeżeli если когда"
    )
    + "|如果|もし|場合|なら|경우",
    regex.I,
)
"""May reach over its whole sentence."""
_HEDGE = regex.compile(
    any_of(
        "only or each every per too that nur oder jede[mnrs]? pro dass solo oppure ogni ciascun[ao]? troppo che "
        r"seulement ou chaque trop que cada demasiado elke? każd\w+ кажд\w+"
    )
    + f"|每|各|{_CONDITION.pattern}",
    regex.I,
)
"""Makes what it stands with conditional, scoped, reported or an opinion."""
_EXCEPTION = regex.compile(
    r"\W*+" + any_of("unless except only but ausser außer nur aber salvo tranne solo ma sauf seulement mais excepto"),
    regex.I,
)
_PART = regex.compile(
    any_of(
        "sentences? paragraphs? lines? titles? headlines? headings? subject summary greeting items? bullets? slogans? "
        "taglines? mottos? captions? hashtags? description passwords? usernames? fields? forms? tweet sms "
        r"satz sätze absatz absätze \w*zeilen? titel überschrift betreff zusammenfassung begrü(?:ss|ß)ung passwort "
        "werbespruch fras[ei] paragraf[oi] rig[ah]e? titolo oggetto riassunto saluto "
        "phrases? paragraphes? lignes? titre objet résumé salutation passe título párrafos? contraseña"
    ),
    regex.I,
)
"""Something other than the answer that "it" may stand for."""
_SETTING = regex.compile(
    r"\W*+" + any_of("for in on with after once while bei beim für im nach per con dopo pour en avec après para"),
    regex.I,
)
"""Opens a sentence that holds only in some cases."""
_NEW_THING = regex.compile(any_of("an? to eine?[mnrs]? un[aeo]?"), regex.I)
_NAME = regex.compile(any_of("names? codes? nome nom"), regex.I)
_NEW_NAME = regex.compile(rf"{_NEW_THING.pattern}(?: [\w-]+){{0,2}} {_NAME.pattern}", regex.I)
_PRONOUN = regex.compile(any_of("it its they er es il"), regex.I)
_THE_LIMIT = regex.compile(r"\W*+(?:\w+ ){0,2}l[ií]mite?\b", regex.I)
_COUNTING = regex.compile(
    any_of(
        r"count(?:s|ed)? exclude[ds]? spaces whitespace punctuation \w*zähl(?:t|en)? leerzeichen "
        r"non\scont(?:a|ano|are) spazi esclus[aeio] ne\scompt\w+ espaces no\scuentan? espacios"
    ),
    regex.I,
)
"""May say that some of the answer is not counted."""
_NOT_INCLUDED = regex.compile(r"(?:not|n.t|never) includ", regex.I)
"""Beside a limit, this may mean "in the count" as well as "in the answer"."""

CONJUNCTION = any_of("and but und aber e ma et mais y pero")
_VERB = any_of(
    "mentions? says? tells? gives? includes? offers? recommends? suggests? asks? explains? greets? thanks? talks? "
    "discuss(?:es)? confirms? apologi[sz]es? promises? invents? quotes? uses? ramble "
    "nenne erwähne sage? gib erkläre empfiehl begrü(?:ss|ß)e menziona indica spiega consiglia saluta "
    "mentionnez? donnez? indiquez? expliquez? recommandez? menciona explica"
)
_DEMAND = regex.compile(
    rf"\W*+(?:(?:{CONJUNCTION}|{any_of('only nur solo also then please always never do does not don.t')}) ){{0,3}}"
    rf"(?:{_VERB}(?! or\b)(?=\W+\p{{L}}|\W*$)|\w+ {any_of('erwähnen nennen empfehlen')})",
    regex.I,
)
"""Opens with something else that the answer is to do."""
_BE = regex.compile(r"\W*+" + any_of("be sei sii sois soyez sé"), regex.I)
_LONGER = regex.compile(any_of(r"longer exceed\w* länger überschreiten lung[ao] superare longue dépasser"), regex.I)
_SIZE = regex.compile(
    any_of(r"more less fewer shorter long length limit\w* full detail\w* this rule mehr ausführlich più plus más")
    + f"|{_LONGER.pattern}|{words.UNIT.pattern}",
    regex.I,
)
_OPENS_WITH_A_CONJUNCTION = regex.compile(CONJUNCTION, regex.I)
_ENDS_IN_A_STOP = regex.compile(r"(?:[;.]|[^:\s]\s*\n)\s*$")
_FRAMES = regex.compile(r"""["„“«]|\((?![^()]*\))|:(?!\d)|\b(?:say|tell|explain)s?\b.*\b(?:must|should)\b""", regex.I)
"""Makes what follows a quotation, an aside, a list or something that the agent reports."""
_INNER_COMMA = regex.compile(r",(?!\s*$)")
_PUNCTUATION = frozenset(",;!-–—")


@dataclass(frozen=True, slots=True)
class Surroundings:
    before: str = ""
    after: str = ""
    """The rest of the limit's sentence."""
    previous: str = ""
    following: str = ""
    """The sentences on either side."""


def is_qualified(sentence: str) -> bool:
    """For a language that code cannot read, where any sign of a condition or a part has to count."""
    return any(signs.search(sentence) for signs in (_HEDGE, _PART, _NAME))


def stands_alone(clause: str, roles: str, number: int, language: Language, around: Surroundings) -> bool:
    before, after = around.before, "" if _is_another_demand(around.after) else around.after
    if _amends(around.following) or _CONDITION.search(around.after) or _HEDGE.search(f"{before} {after}"):
        return False
    if _NOT_INCLUDED.search(around.after) or any(map(_COUNTING.search, astuple(around))):
        return False
    if _describes_something_named(clause, roles, f"{around.previous} {before}", language):
        return False
    # A later number may lean on this limit: "under 300 characters and 50 words".
    if words.NUMBER.search(after):
        return False
    if "A" not in roles and _may_be_of_a_part(clause, roles, number, f"{around.previous} {before}"):
        return False
    # What a mere comma, dash or bracket joins to a limit may qualify it: "for refunds, ...", "..., without links".
    if _loosely_joined(before, clause) and not (_asks_for_a_manner(before, language) or _commands(before)):
        return False
    # "Under 100 characters, it is short" is an opinion.
    if _loosely_joined(clause, after) and (not _asks_for_a_manner(after, language) or _has_a_copula(after, language)):
        return False
    if _is_of_the_whole_answer(f"{before} {after}", language):
        return True
    if _SETTING.match(before) or _FRAMES.search(before) or (_INNER_COMMA.search(before) and not _commands(before)):
        return False
    # A bare "and under 50 characters" takes its subject, and any negation, from the clause before it.
    return "A" in roles or ("K" in roles and not _NEW_THING.search(before))


def _is_another_demand(text: str) -> bool:
    return bool(_DEMAND.match(text)) and not _SIZE.search(text)


def _commands(text: str) -> bool:
    return bool(_DEMAND.match(text) or _BE.match(text))


def _amends(following: str) -> bool:
    if _EXCEPTION.match(following):
        return not _is_another_demand(following)
    return bool(_LONGER.search(following) and (_CONDITION.search(following) or _SETTING.match(following)))


def _describes_something_named(clause: str, roles: str, earlier: str, language: Language) -> bool:
    """As in "Gives the IBAN. It has 21 characters" or "Explains reviews. The limit is 500 characters"."""
    if "A" in roles or "K" in roles or _is_of_the_whole_answer(earlier, language):
        return False
    return "=" in roles or bool(_PRONOUN.search(clause) or _THE_LIMIT.match(clause))


def _may_be_of_a_part(clause: str, roles: str, number: int, earlier: str) -> bool:
    if _PART.search(earlier):
        return True
    if not _NAME.search(earlier) or (number > LONGEST_NAME and not _PRONOUN.search(clause)):
        return False
    # Only a name that the agent makes up can be kept short. "Our name" is as long as it is.
    return "K" not in roles or bool(_NEW_NAME.search(earlier))


def _loosely_joined(left: str, right: str) -> bool:
    return bool(left and right) and not (_OPENS_WITH_A_CONJUNCTION.match(right) or _ENDS_IN_A_STOP.search(left))


def _is_of_the_whole_answer(text: str, language: Language) -> bool:
    return all(
        token in _PUNCTUATION or token in language.manners.split() or language.phrases.get((token,), "?") in ".&AKc"
        for token in words.tokens(text)
    )


def _asks_for_a_manner(text: str, language: Language) -> bool:
    return _is_of_the_whole_answer(text, language) and not set(language.manners.split()).isdisjoint(words.tokens(text))


def _has_a_copula(text: str, language: Language) -> bool:
    return any(language.phrases.get((token,)) == "c" for token in words.tokens(text))
