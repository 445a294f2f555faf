"""Where promptfoo keeps tests: in a config, in files that it names, and in tables."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

from greenroom.files.cells import text_of
from greenroom.files.decoding import decoded
from greenroom.files.delimited import read_delimited
from greenroom.files.documents import parse_document
from greenroom.files.fields import ROLES, Entry, field_name
from greenroom.files.formats import MOST_TESTS, Format, format_of
from greenroom.files.promptfoo.translation import NotCarried, Translator, listed
from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.sheets import PROMPTFOO_CHECK, Sheet, header_of, records
from greenroom.files.yaml_text import Parsed, Unparsable, parse_yaml

_FILE = "file://"
_CODE = re.compile(r"\.(py|[cm]?js|ts)(:\w+)?$")
_ASSERTION = re.compile(r"([a-z][a-z0-9-]*)(?:\(([\d.]+)\))?:(.*)", re.DOTALL)
_READ = {"prompts", "tests", "defaultTest"}

type Placed = tuple[str, Any]


def is_config(document: Any) -> bool:
    if isinstance(document, dict) and "agent" in map(field_name, document):
        return False
    parts = [document, *listed(document.get("tests"))] if isinstance(document, dict) else listed(document)
    return any(isinstance(part, dict) and part.keys() & {"prompts", "defaultTest", "vars", "assert"} for part in parts)


def is_table(titles: Sequence[str]) -> bool:
    return any(field_name(title).startswith(PROMPTFOO_CHECK) for title in titles)


def in_table(
    sheet: Sheet, header: int, columns: Mapping[str, str], problems: list[Remark], notes: list[Remark]
) -> list[Entry]:
    translator = Translator(_Files(None, problems, notes).text, columns.get("message"))
    return _entries(_rows(sheet, header, problems, notes), translator, notes)


def in_config(
    parsed: Parsed,
    name: str,
    columns: Mapping[str, str],
    beside: Callable[[str], bytes] | None,
    problems: list[Remark],
    notes: list[Remark],
) -> list[Entry]:
    files = _Files(beside, problems, notes)
    whole = isinstance(parsed.value, dict) and bool(parsed.value.keys() & _READ)
    config = parsed.value if whole else {"tests": parsed.value}
    notes += (Remark(parsed.where(name, (key,)), "Not carried over") for key in config if key not in _READ)
    try:
        defaults = config.get("defaultTest") or {}
        defaults = files.document(defaults).value if isinstance(defaults, str) else defaults
        if not isinstance(defaults, dict):
            raise NotCarried("`defaultTest` is not a test")
        chosen = columns.get("message")
        prompt = None if chosen else _prompt(config.get("prompts"), files, partial(_note, notes, name))
    except NotCarried as reason:
        raise FileRefused.at(name, f"Cannot be carried over: {reason}") from None
    tests = (
        test
        for index, given in enumerate(listed(config.get("tests")) or [{}])
        for test in files.tests(parsed.where(name, ("tests", index) if whole else (index,)), given)
    )
    return _entries(tests, Translator(files.text, chosen, prompt, defaults), notes)


def _note(notes: list[Remark], place: str, what: str) -> None:
    notes.append(Remark(place, f"Not carried over: {what}"))


def _entries(tests: Iterable[Placed], translator: Translator, notes: list[Remark]) -> list[Entry]:
    def translated() -> Iterator[Entry]:
        for place, test in tests:
            try:
                for fields in translator.tests(test, partial(_note, notes, place)):
                    yield Entry(fields, partial(_within, place))
            except NotCarried as reason:
                _note(notes, place, f"the whole test, as {reason}")

    return list(islice(translated(), MOST_TESTS + 1))


def _within(place: str, path: Sequence[str | int]) -> str:
    return f"{place}, its {path[0]}" if path else place


def _prompt(prompts: Any, files: _Files, note: Callable[[str], None]) -> Any:
    given = list(prompts) if isinstance(prompts, dict) else listed(prompts)
    if not given:
        return None
    first = given[0].get("raw") or given[0].get("id") if isinstance(given[0], dict) else given[0]
    if isinstance(first, str):
        first, *more = re.split(r"\r?\n---\r?\n", files.text(_FILE + first if _is_a_path(first) else first))
        given += more
    if len(given) > 1:
        note("every prompt but the first")
    if isinstance(first, str) and not re.match(r"\s*(\[\s*\{|-\s+(role|content):)", first):
        return first
    try:
        turns: Any = parse_yaml(first).value if isinstance(first, str) else first
        if all(isinstance(turn["role"], str) and isinstance(turn["content"], str) for turn in turns):
            if any(turn["role"] not in ROLES for turn in turns):
                note("the prompt's system message, which belongs in the agent's instructions")
            return turns
    except Unparsable, KeyError, TypeError:
        pass
    raise NotCarried("the prompt is not a text or a plain chat; name the message with --column message=VARIABLE")


def _is_a_path(text: str) -> bool:
    return re.fullmatch(r"[\w./*-]+\.(txt|md|j2|json|ya?ml|py|js)(:\w+)?", text) is not None


def _rows(sheet: Sheet, header: int, problems: list[Remark], notes: list[Remark]) -> Iterator[Placed]:
    for row, cells in records(sheet, header, problems, notes):
        test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}}
        for title, text in zip(map(str.strip, sheet.rows[header]), map(text_of, cells), strict=False):
            if title and not title.startswith("__"):
                test["vars"][title] = text
            elif text and title.lower().startswith(PROMPTFOO_CHECK):
                test["assert"].append(_assertion(text))
            elif text and title.startswith("__metadata:"):
                test["metadata"][title.removeprefix("__metadata:").removesuffix("[]")] = text
            elif text and title:
                test[title] = text
        yield sheet.where(row), test


def _assertion(cell: str) -> dict[str, str]:
    if not (typed := _ASSERTION.fullmatch(cell)):
        return {"type": cell if cell.startswith(("is-", "contains-")) else "equals"}
    threshold = {"threshold": typed[2]} if typed[2] else {}
    return {"type": "llm-rubric" if typed[1] == "grade" else typed[1], "value": typed[3].strip(), **threshold}


class _Files:
    def __init__(self, beside: Callable[[str], bytes] | None, problems: list[Remark], notes: list[Remark]) -> None:
        self._beside, self._problems, self._notes = beside and cache(beside), problems, notes

    def text(self, given: str) -> str:
        if not given.startswith(_FILE):
            return given
        return decoded(self._content(given), given, self._notes).replace("\r\n", "\n").strip()

    def document(self, reference: str) -> Parsed:
        form: Format = format_of(reference) or "yaml"
        return parse_document(self._content(reference), reference.removeprefix(_FILE), form, self._notes)

    def tests(self, place: str, given: Any) -> Iterator[Placed]:
        if not isinstance(given, str):
            yield place, given
            return
        name = given.removeprefix(_FILE)
        try:
            if format_of(name) in {"yaml", "json", "jsonl"}:
                parsed = self.document(given)
                yield from ((parsed.where(name, (index,)), test) for index, test in enumerate(listed(parsed.value)))
            elif format_of(name) == "csv":
                sheet = read_delimited(decoded(self._content(given), name, self._notes), name, {})
                if header := header_of(sheet, {}) or next(iter(sheet.rows), None):
                    yield from _rows(sheet, header, self._problems, self._notes)
            else:
                raise NotCarried(f"{given} is not YAML, JSON or CSV")
        except NotCarried as reason:
            _note(self._notes, place, f"these tests, as {reason}")

    def _content(self, reference: str) -> bytes:
        if _CODE.search(reference):
            raise NotCarried(f"{reference} is a program")
        if self._beside is None:
            raise NotCarried(f"{reference} is in another file")
        try:
            return self._beside(reference.removeprefix(_FILE))
        except OSError as error:
            raise NotCarried(f"{reference} cannot be read ({error.strerror or error})") from None
