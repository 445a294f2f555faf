"""The catalogues match the source. After changing a message, run `make translations`."""

import re

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from greenroom_console import rendering

Forms = tuple[str, ...]

pytestmark = pytest.mark.parametrize("language", sorted(rendering.LANGUAGES.keys() - {"en"}))


def forms(text: str | Forms | list[str] | None) -> Forms:
    return (text,) if isinstance(text, str) else tuple(text or ())


def placeholders(text: str) -> list[str]:
    """Includes a stray percent sign, which would break formatting."""
    return sorted(re.findall(r"%(?:\(\w+\)\w|%)?", text))


def catalogue(language: str) -> dict[Forms, Forms]:
    with (rendering.FOLDER / "locales" / f"{language}.po").open("rb") as file:
        messages = read_po(file, abort_invalid=True)
    assert not messages.obsolete
    assert [each.id for each in messages if each.id and each.fuzzy] == []
    return {forms(each.id): forms(each.string) for each in messages if each.id}


@pytest.fixture(scope="module")
def source() -> set[Forms]:
    root = rendering.FOLDER.parent
    with (root / "messages.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)
    return {forms(found[2]) for found in extract_from_dir(root, methods, options)}


def test_every_message_is_translated(language: str, source: set[Forms]) -> None:
    translated = {english for english, texts in catalogue(language).items() if all(texts)}
    assert source - translated == set()


def test_there_are_no_other_messages(language: str, source: set[Forms]) -> None:
    assert catalogue(language).keys() - source == set()


def test_placeholders_are_kept(language: str) -> None:
    for english, texts in catalogue(language).items():
        assert list(map(placeholders, texts)) == list(map(placeholders, english)), english


def test_the_console_gets_the_translations(language: str) -> None:
    loaded = rendering.translations(language)
    assert loaded.gettext("Agents") == {"de": "Agenten", "it": "Agenti"}[language]
    for english, texts in catalogue(language).items():
        if len(english) == 1:
            assert loaded.gettext(english[0]) == texts[0]
        else:
            for count, form in ((0, 1), (1, 0), (2, 1)):
                assert loaded.ngettext(english[0], english[1], count) == texts[form]
