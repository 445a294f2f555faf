"""The words in which a limit on characters is written.

Each entry lists phrases, parted by spaces, with `_` for a space inside one. A limit is counted only if
every word of it is listed here, so a missing word costs a model's opinion and never a wrong count.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import regex

TOKEN = regex.compile(r"\w+'?|[<>]=|\S")
NUMBER = regex.compile(r"(?<!\d)(?:\d{1,3}([.,'’ \u00a0\u2009\u202f٬，])\d{3}(?:\1\d{3})?|\d{1,9})(?!\d)")


@dataclass(frozen=True)
class Language:
    explanation: str
    roles: Mapping[str, str]
    """Phrases by what they do:

    `<` `≤` `=` `≥` `>` compare, `[` opens a range, `&` joins, `-` spans, `U` is the unit and `!` negates.
    `A` names the whole answer, and `K` is a verb that is said of it. `c` is a copula.
    `p` permits, `m` obliges but does not forbid when negated, and `n` is half a negation. `.` does nothing.
    """
    manners: str
    """What is said of a whole answer in one breath with its length."""

    @cached_property
    def phrases(self) -> dict[tuple[str, ...], str]:
        signs = {"<": "<", "<=": "≤", "≤": "≤", ">": ">", ">=": "≥", "≥": "≥", "-": "-", "–": "-"}
        signs |= dict.fromkeys(":.()", ".")
        return {(sign,): role for sign, role in signs.items()} | {
            tuple(TOKEN.findall(phrase.replace("_", " ").casefold())): role
            for role, listed in self.roles.items()
            for phrase in listed.split()
        }


ENGLISH = Language(
    "The answer's length in characters is {count}; the limit is {limit}.",
    {
        "<": "under below less_than fewer_than shorter_than",
        "≤": "at_most at_the_most up_to max maximum within or_less or_fewer or_shorter limit limited "
        "keep_it_to keep_to keeps_to stick_to sticks_to",
        "=": "exactly precisely",
        "≥": "at_least min minimum or_more or_longer",
        ">": "over above more_than longer_than greater_than exceed exceeds exceeding",
        "[": "between from",
        "&": "and but",
        "-": "to",
        "U": "characters character chars",
        "!": "not no never don't doesn't mustn't shouldn't cannot can't isn't",
        "A": "answer answers reply replies response responses respond responds",
        "K": "keep keeps stay stays remain remains",
        "c": "is are",
        "p": "may can",
        "m": "has_to have_to needs_to need_to",
        ".": "the a an it its your must should shall be has have do does use uses using contain contains write go fit "
        "fits kept in of with long length total whole entire overall please please_, ,_please always "
        "including_spaces ,_including_spaces respect respects",
    },
    "polite friendly brief short concise clear helpful kind professional formal informal accurate simple politely "
    "briefly concisely warm courteous natural honest direct casual sweet",
)
GERMAN = Language(
    "Die Länge der Antwort in Zeichen ist {count}; die Vorgabe ist {limit}.",
    {
        "<": "unter weniger_als kürzer_als unterschreiten unterschreitet",
        "≤": "höchstens maximal max maximale bis_zu oder_weniger limit",
        "=": "genau exakt",
        "≥": "mindestens wenigstens minimal min mind oder_mehr",
        ">": "über mehr_als länger_als überschreiten überschreitet überschreite übersteigen übersteigt",
        "[": "zwischen",
        "&": "und aber",
        "-": "bis",
        "U": "zeichen",
        "!": "nicht nie niemals keinesfalls",
        "A": "antwort antworten antworte antwortet",
        "K": "bleibe bleib bleibt bleiben halte hält halten",
        "c": "ist sind",
        "p": "darf dürfen kann",
        "m": "muss müssen",
        ".": "die der das deine sie es dich sich soll sollte sei sein hat haben umfasst umfassen enthält "
        "enthalten verwende verwendet nutze schreibe in mit von lang länge insgesamt gesamte ganze bitte immer "
        "inklusive_leerzeichen inkl._leerzeichen",
    },
    "höflich freundlich kurz knapp klar hilfreich sachlich professionell",
)
ITALIAN = Language(
    "La lunghezza della risposta in caratteri è {count}; il limite è {limit}.",
    {
        "<": "sotto meno_di inferiore più_corta_di più_breve_di",
        "≤": "al_massimo massimo massima max al_più entro fino_a o_meno limite",
        "=": "esattamente",
        "≥": "almeno minimo minima min o_più",
        ">": "più_di oltre sopra superiore più_lunga_di superare supera superi eccedere",
        "[": "tra fra da",
        "&": "e ma",
        "-": "a",
        "U": "caratteri carattere",
        "!": "non",
        "A": "risposta risposte rispondi risponde rispondere",
        "K": "resta restare rimani rimane rimanere mantieni mantienila tieni tienila stai stare",
        "c": "è sono",
        "p": "può",
        ".": "il la le i gli ai un una l' di della in con deve devono dovrebbe essere sia sii avere ha contenere "
        "contiene usa usare scrivi lunga lunghezza totale intera sempre per_favore spazi_inclusi",
    },
    "gentile cortese breve concisa conciso chiara chiaro educata educato cordiale",
)
FRENCH = Language(
    "La longueur de la réponse en caractères est de {count} ; la limite est {limit}.",
    {
        "<": "moins_de sous en_dessous_de inférieure plus_courte_que",
        "≤": "au_plus au_maximum maximum maximale max jusqu'à ou_moins dans_la_limite_de",
        "=": "exactement",
        "≥": "au_moins au_minimum minimum minimale min ou_plus",
        ">": "plus_de supérieure plus_longue_que dépasser dépasse dépassez excéder excède",
        "[": "entre",
        "&": "et mais",
        "-": "à",
        "U": "caractères caractère signes",
        "!": "pas jamais sans",
        "A": "réponse réponses réponds répond répondez répondre",
        "K": "reste rester restez tient tenir",
        "c": "est sont",
        "p": "peut",
        "n": "ne n'",
        ".": "la les un une elle de en avec doit doivent devrait être sois soyez faire fait avoir contenir contient "
        "compter compte comporter utilise utilisez écris longueur au_total entière toujours espaces_compris",
    },
    "poli polie aimable bref brève courte concis concise clair claire courtois courtoise",
)
SPANISH = Language(
    "La longitud de la respuesta en caracteres es {count}; el límite es {limit}.",
    {
        "<": "menos_de por_debajo_de",
        "≤": "como_máximo máximo máxima hasta o_menos",
        "=": "exactamente",
        "≥": "al_menos por_lo_menos como_mínimo mínimo mínima o_más",
        ">": "más_de superar supera exceder excede",
        "[": "entre",
        "&": "y pero",
        "U": "caracteres",
        "!": "no nunca",
        "A": "respuesta respuestas responde responder",
        "K": "mantén mantenla",
        "c": "es son",
        "p": "puede",
        ".": "la los un una de en con debe ser sé tener tiene usa longitud total siempre",
    },
    "amable breve cortés clara claro",
)
LANGUAGES = {"en": ENGLISH, "de": GERMAN, "it": ITALIAN, "fr": FRENCH, "es": SPANISH}


def any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


UNIT = regex.compile(any_of("char(?:acter)?s? zeichen caratter[ei] caractères? signes"), regex.I)
OTHER_UNIT = regex.compile(
    r"(?<![\p{Latin}\p{Cyrillic}])"
    r"(?:caracteres?|caràcters|kara[kc]ter\w*|tekens|tecken|tegn|merk(?:kiä|in)|zna[kc]\w*|simbol\w*|ženkl\w*"
    r"|rakstzīm\w*|tähemär\w*|ký tự|kí tự|aksara|herufi|символ\w*|знак\w*|χαρακτήρ\w*)(?!\p{Latin})"
    r"|文字|字符|字元|字|글자|(?<=\d ?)자|ตัวอักษร|อักขระ|אותיות|תווים|حرف|حروف|نویسه|کاراکتر|अक्षर|वर्ण|অক্ষর",
    regex.I,
)
"""Characters, in the languages whose limits a model has to recognise. Portuguese shares its word with Spanish."""
WORDS_UNIT = regex.compile(
    any_of(r"words? wörtern? worten? parol[ae] mots? palabras? palavras? woorden ord słów слов\w*") + "|単語|词|단어",
    regex.I,
)


def tokens(text: str) -> list[str]:
    """Words and signs, with `0` for each number."""
    numbered = NUMBER.sub(" 0 ", unicodedata.normalize("NFC", text))
    return TOKEN.findall(numbered.replace("’", "'").casefold())
