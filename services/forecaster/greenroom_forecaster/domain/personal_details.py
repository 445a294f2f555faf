"""Replaces personal details with marks such as [name].

What the agent's instructions say is public, so the shop's own address and phone number stay.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import regex

from greenroom_common.prompts import prompt

MARK = regex.compile(r"\[(?:name|address|email|number|link)\]")

_CAPITALISED = r"\p{Lu}[\p{L}\p{M}'’-]+"
_PARTICLE = r"(?:(?:van|von|de|der|den|di|da|del|della|la|le|bin|al) ){0,2}"
_SURNAMES = rf"(?: (?:\p{{Lu}}\. )?{_PARTICLE}(?!I['’]){_CAPITALISED}\b){{0,3}}"
_NAME = _CAPITALISED + _SURNAMES
_JOINING = "and|i|my|the|a|an|is|was|from|here|on|in|not|wrong|spel+ed|misspel+ed|und|ich|falsch|e|et|y|en|but|to|has"
_ANY_WORD = rf"(?!(?i:{_JOINING})\b)\p{{L}}[\p{{L}}\p{{M}}'’-]+"
_NAMED = (
    r"my (?:full |first |last |sur)?name(?: is|['’]s)|name:|mein name ist|ich hei(?:ß|ss)e|mi chiamo|il mio nome è"
    r"|je m['’]appelle|mon nom est|me llamo|mi nombre es|meu nome é|me chamo|mijn naam is|ik heet|nazywam się"
    r"|меня зовут|benim adım|jag heter|jeg hedder"
)
_INTRODUCED = (
    r"i am|i['’]m|this is|it['’]s|name of|under the name|named|ich bin|hier ist|hier spricht|namen|sono|a nome di"
    r"|je suis|soy|sou|ik ben|my (?:wife|husband|son|daughter|mother|father|partner|friend|colleague),?"
    r"|(?:regards|sincerely|cheers|grüße|grüßen|gruß|saluti|cordialement|saludos),?|(?:thanks|danke|grazie),"
)
_TITLE = r"(?:Mrs?|Ms|Miss|Dr|Prof|Herrn?|Frau|Sig(?:\.ra|nora?|nor)?|Mme|Monsieur|Madame|Sra?|Señora?)\.?"
_GIVEN = frozenset(prompt(__package__, "given_names.txt").split())

_HOUSE = r"\d{1,5}[a-zA-Z]?\b"
_ROAD = "street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent"
_ROAD_OR_WORD = "drive|dr|way|court|ct|place|close|square|gardens|row|hill|park|parkway|highway"
_ROAD_FIRST = "via|viale|piazza|corso|vicolo|rue|avenue|boulevard|chemin|calle|avenida|plaza|paseo|rua|ul\\.|ул\\."
_ROAD_ENDING = r"stra(?:ß|ss)e|str\.?|weg|platz|gasse|allee|damm|ufer|straat|laan|gracht|gatan|vägen|vej"
_STREET = "|".join(
    (
        rf"{_HOUSE},? (?:[\p{{L}}\d'’.]+ ){{1,3}}(?i:{_ROAD})\b",
        rf"{_HOUSE},? (?:{_CAPITALISED} ){{1,3}}(?i:{_ROAD_OR_WORD})\b",
        rf"{_HOUSE},? (?i:{_ROAD_FIRST}) {_PARTICLE}(?:des? |du )?{_NAME}",
        rf"(?i:{_ROAD_FIRST}) (?:\p{{Ll}}+ ){{0,2}}{_NAME},? (?:n\.? ?)?{_HOUSE}",
        rf"(?i:(?!via )(?:{_ROAD_FIRST})) (?:[\p{{L}}'’]+ ){{1,3}}{_HOUSE}",
        rf"via (?:[\p{{L}}'’]+ ){{1,2}}{_HOUSE}(?=[,.]|$| a )",
        rf"(?:Stra(?:ß|ss)e|Platz|Allee) de[rs] (?:\d+\. )?{_NAME} {_HOUSE}",
        r"(?i:p\.? ?o\.? box|postfach|casella postale|case postale|boîte postale) \d+",
        rf"(?:{_CAPITALISED} |[\p{{L}}-]{{2,40}})(?i:{_ROAD_ENDING}) ?{_HOUSE}",
        rf"(?:Am|An der|Auf dem|Im) {_CAPITALISED} {_HOUSE}(?=,? \d{{4,5}} )",
    )
)
_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[a-z]{1,2}\d[a-z\d]? \d(?![ap]m|st|nd|rd|th|gb|kg)[a-z]{2})\b"
_FLAT = r"(?:,? (?i:apt|apartment|flat|suite|unit)\.? ?\w{1,5})?"
_TOWN = rf"(?:(?:,| in| a)? (?:\d{{4,5}} )?(?!I['’]|{_POSTCODE}){_NAME}){{0,2}}(?:,? (?:\d{{4,5}}\b|{_POSTCODE}))?"
_NUMBERED = (
    r"orders?|invoices?|booking|ticket|account|card|customer|reference|ref|ending|ends|digits|pin|cvv|cvc|code|numbers?"
    r"|no|nr|id|bestellung|auftrag|rechnung|\p{L}*nummer|karte|ordine|numero|carta|commande|numéro|pedido|número|tarjeta"
)
_MONEY = r"(?<![$€£]\s?[\d.,]*)"

_RULES = [
    (mark, regex.compile(pattern))
    for mark, pattern in (
        ("[email]", r"(?<![\w.+-])[\w.+'-]+(?:@| ?[(\[]at[)\]] ?)[\w-]+(?:\.[\w-]+)*"),
        ("[link]", r"\b(?:https?://|www\.)\S*[\w/]"),
        ("[address]", rf"\b(?=\d|[^\d\n]{{3,60}}\d)(?:{_STREET}){_FLAT}{_TOWN}|\b{_POSTCODE}"),
        ("[number]", r"\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b"),
        ("[number]", r"\b\d{4}(?:[,\s]{1,2}\d{4}){3}\b"),
        # Five digits or more, however they are grouped, unless they are a price or opening hours.
        (
            "[number]",
            rf"(?<!\d[:.]?)(?=[+(\dA-Z]){_MONEY}(?!\d\d?[.:]\d\d ?[-–] ?\d\d?[.:]\d\d\b(?![.-]\d))"
            r"(?:\b[A-Z]{1,5}-?)?[+(]{0,2}\d(?:[ ./()\p{Pd}]{0,3}\d){4,}+[A-Z]*(?!:\d| ?[$€£](?!\d))",
        ),
        ("[number]", r"(?<![\w-])(?=[A-Za-z-]*\d[A-Za-z-]*\d)(?=[\d-]*[A-Z])[A-Za-z\d-]{6,}+|#\w*\d[\w-]*"),
        (
            "[number]",
            rf"\b(?i:(?:{_NUMBERED})(?: (?:is|was|in|with|ist|war|lautet|è|est|es))?)[ .:#]{{1,3}}"
            r"\K(?:\*+ ?){0,4}+[\w-]*(?:\d{3}|\d[a-z]+\d)[\w-]*(?:(?:,|,? (?:and|or|und|e|et))\s+\d{3,}\b)*",
        ),
        ("[name]", rf"\b(?i:name): ?\K{_CAPITALISED}, (?!I['’]){_NAME}"),
        (
            "[name]",
            rf"\b(?i:{_NAMED}):?\s*\b(?:(?i:{_TITLE}) )*+\K(?:\p{{L}}\. ?){{0,3}}"
            rf"{_ANY_WORD}(?: {_PARTICLE}{_ANY_WORD})?{_SURNAMES}",
        ),
        ("[name]", rf"\b(?:(?i:{_INTRODUCED})\s+(?:{_TITLE} )?|{_TITLE} )\K(?!I['’]|Sie\b|{_TITLE} ){_NAME}"),
        ("[name]", r"(?:我叫|我的名字是|私の名前は|제 이름은 )\K\p{L}{2,4}"),
    )
]
_KNOWN_NAME = regex.compile(
    rf"\b(?i:\L<given>)\b(?:(?= {_PARTICLE}\p{{Lu}}){_SURNAMES}|(?<=\b\p{{Ll}}+) {_ANY_WORD})?", given=_GIVEN
)
_CAPITALISED_RUN = regex.compile(rf"\b{_NAME}")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n])[\s\"'¿¡(]*$")
_GERMAN = regex.compile(r"(?i)\b(?:ich|ist|und|nicht|mein\w{0,2}|eine?[nmr]?|das|der|wie|sie|wann|für|gibt|kann)\b")
_LETTERS = regex.compile(r"\p{L}+")
# A pasted number is often grouped with no-break spaces, and the rules know only the plain one.
_SPACING = regex.compile(r"[\t\p{Zs}]{2,}|(?! )[\t\p{Zs}]")


def without_details(text: str, public: str = "") -> str:
    text = _SPACING.sub(" ", text)
    for mark, pattern in _RULES:
        text = pattern.sub(partial(_unless_public, mark, public), text)
    if not _GIVEN.isdisjoint(_LETTERS.findall(text.lower())):
        text = _KNOWN_NAME.sub(partial(_unless_public, "[name]", public), text)
    return text


def without_rare_names(text: str, is_common: Callable[[str], bool]) -> str:
    """For names that nothing announces: capitalised words that other customers do not use.

    Any word is capitalised at the start of a sentence, and any noun in German, so there it takes two in a row.
    """
    german = bool(_GERMAN.search(text))

    def replaced(run: regex.Match[str]) -> str:
        words = run[0].split(" ")
        rare = [place for place, word in enumerate(words) if word[0].isupper() and not is_common(word)]
        opens = _SENTENCE_START.search(text, endpos=run.start()) is not None
        if not rare or (len(rare) == 1 and (german or (opens and rare == [0]))):
            return run[0]
        return " ".join([*words[: rare[0]], "[name]", *words[rare[-1] + 1 :]])

    return _CAPITALISED_RUN.sub(replaced, text)


@lru_cache(maxsize=1)
def _evenly_spaced(public: str) -> str:
    return _SPACING.sub(" ", public)


def _unless_public(mark: str, public: str, found: regex.Match[str]) -> str:
    public = _evenly_spaced(public)
    whole = found[0] in public and regex.search(rf"(?<!\w){regex.escape(found[0])}(?!\w)", public)
    return found[0] if whole else mark
