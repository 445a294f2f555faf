"""A template environment for each language."""

from datetime import datetime
from functools import cache, partial
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel import negotiate_locale
from babel.dates import format_datetime
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json

from greenroom_common.api import tests
from greenroom_common.digests import digest
from greenroom_console.domain import presenting
from greenroom_console.domain.addresses import url

FOLDER = Path(__file__).parent
LANGUAGES = {"en": "English", "de": "Deutsch", "it": "Italiano"}


def language_of(chosen: str, accepted: str) -> str:
    wanted = [each.partition(";")[0].strip() for each in f"{chosen},{accepted}".lower().split(",")]
    return negotiate_locale(wanted, LANGUAGES, sep="-", aliases={}) or "en"


@cache
def translations(language: str) -> NullTranslations:
    """Compiled at first use, so that no binary file has to be kept in step."""
    if language == "en":
        return NullTranslations()
    compiled = BytesIO()
    with (FOLDER / "locales" / f"{language}.po").open("rb") as catalogue:
        write_mo(compiled, read_po(catalogue))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@cache
def templates(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("greenroom_console"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.i18n"],
    )
    environment.install_gettext_translations(translations(language), newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {
        "url": url,
        "static": _static,
        "limits": tests,
        "language": language,
        "languages": LANGUAGES,
    }
    environment.filters |= {
        "number": partial(format_decimal, locale=language),
        "money": partial(format_decimal, format="#,##0.00####", locale=language),
        "json": lambda value: to_json(value).decode(),
        "percent": _percent,
        "in_utc": partial(_in_utc, language),
        "title_of": presenting.title_of,
        "highlighted": presenting.highlighted,
    }
    return environment


@cache
def _static(name: str) -> str:
    return url("static", name, v=digest((FOLDER / "static" / name).read_bytes())[:8])


def _percent(share: float) -> str:
    """One failure among many is never rounded to 100%, nor one pass to 0%."""
    return f"{min(99, max(1, round(share * 100))) if 0 < share < 1 else round(share * 100)}%"


def _in_utc(language: str, time: datetime) -> str:
    return format_datetime(time, "d MMM y, HH:mm 'UTC'", locale=language)
