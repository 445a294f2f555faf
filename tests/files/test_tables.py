import io
import zipfile
from datetime import time

import openpyxl
import pytest

from greenroom.files import FORMATS, FileRefused, read_tests, write_tests
from tests.files.samples import TESTS, replay

CLEAN = 'id,message,expectation\n007,"Größe,\nbitte?",no\n'


def workbook(*sheets, shapes=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, shape in (shapes or {}).items():
        sheet[cell].number_format = shape
    book.save(content := io.BytesIO())
    return content.getvalue()


def refusal(content, name="t.csv", columns=None):
    with pytest.raises(FileRefused) as refused:
        read_tests(content, name, columns)
    return str(refused.value)


@pytest.mark.parametrize("form", FORMATS)
def test_what_is_written_reads_back_exactly(form):
    assert read_tests(write_tests(TESTS, form), f"t.{form}") == (TESTS, [])


def test_an_export_has_its_accents_and_no_formula_in_a_spreadsheet():
    tests = [replay("é", "=SUM(A1)")]
    assert write_tests(tests, "csv").startswith(b"\xef\xbb\xbf")
    assert b'"\'=SUM(A1)"' in write_tests(tests, "csv")
    cell = openpyxl.load_workbook(io.BytesIO(write_tests(tests, "xlsx"))).active["B2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")


def test_a_cell_too_long_for_excel_is_refused_and_not_cut():
    with pytest.raises(FileRefused, match="row 2, conversation"):
        write_tests([replay("a", "Hi", "x" * 20_000, "y" * 20_000)], "xlsx")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'ID; Message ;EXPECTATION\r\n007;"Größe,\r\nbitte?";no\r\n;;\r\n',
        'sep=;\nid;message;expectation;\n007;"Größe,\nbitte?";no;',
        'Tests, May\n\n\tid\tmessage\t\texpectation\n\n\t007\t"Größe,\nbitte?"\t\tno \n',
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(text, encoding):
    assert read_tests(text.encode(encoding), "t.csv").tests == read_tests(CLEAN.encode(), "t.csv").tests


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("text", ["ü", "Grüße", "Perché è così?", "È già lì", "Où ça? « cœur » 5 €", "½¼¾§¤"])
def test_short_western_texts_keep_their_accents(text, encoding):
    [test] = read_tests(f"message;expectation\n{text};x".encode(encoding), "t.csv").tests
    assert test.texts[0] == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("message,expectation\nHi, you,Greets", "row 2: It has more cells"),
        ("message,expectation,tags\nA,B,\nHi, you,Greets,", "row 3: It has more cells"),
        ('message,expectation\nA,B\n"Hi,Greets\nC,D', "row 3: A quoted cell"),
        ("message,expectation\n\nHi,", "row 3, expectation"),
        ("message,expectation,Message\nA,B,C", "row 1: Two columns"),
        ("message,Expected answer\nA,B", "--column"),
        ("id,message,expectation\na,A,B\na,C,D", "row 3, id"),
        ("message,expectation,mocks\nA,B,[{", "row 2, mocks"),
        ("message,expectation\n", "no tests"),
    ],
)
def test_a_doubtful_table_is_refused_at_its_row(text, words):
    assert words in refusal(text.encode())


def test_other_titles_are_mapped_and_unused_columns_are_named():
    read = read_tests(b"message,Expected answer,Owner\nA,B,C", "t.csv", {"expectation": "expected answer"})
    assert read.tests[0].texts == ["A", "B"]
    assert "'Owner'" in str(*read.notes)


def test_cells_that_excel_converted_are_read_as_shown_on_every_sheet():
    header = ["id", "message", "expectation"]
    sheets = [["About"]], [header, [1042.0, 0.1 + 0.2, "x"]], [header, [7, time(13), 0.5]]
    read = read_tests(workbook(*sheets, shapes={"A2": "000", "C2": "0%"}), "t.xlsx")
    assert [[test.id, *test.texts] for test in read.tests] == [["1042", "0.3", "x"], ["007", "13:00", "50%"]]
    assert "no header" in str(*read.notes)


@pytest.mark.parametrize("cell", ["=A1", "#NAME?"])
def test_a_cell_without_a_result_is_refused(cell):
    assert "row 2, message" in refusal(workbook([["message", "expectation"], [cell, "x"]]), "t.xlsx")


def test_oversized_and_damaged_files_are_refused(monkeypatch):
    monkeypatch.setattr("greenroom.files.workbook.UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 1001)
    assert "unpacks" in refusal(packed.getvalue(), "t.xlsx")
    assert "not a workbook" in refusal(b"PK\x03\x04 cut short", "t.xlsx")
    assert "nested deeper" in refusal(b"[" * 100_000, "t.json")
    assert "at most" in refusal(bytes(64 * 2**20 + 1))


def test_every_broken_line_of_json_lines_is_named():
    problems = refusal(b'{"message": "A"\n{}\n{"id": 1, "id": 2}', "t.jsonl").splitlines()
    assert [problem.split(": ")[0] for problem in problems] == ["t.jsonl:1", "t.jsonl:3"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_file_that_begins_with_a_symbol_keeps_its_encoding(encoding):
    [test] = read_tests("# Tests\n- {message: Grüße, expectation: x}".encode(encoding), "t.yaml").tests
    assert test.texts[0] == "Grüße"


def test_an_indented_speaker_begins_a_message():
    [test] = read_tests(b'conversation,expectation\n"Customer: a\n Agent: b\n\tCustomer: c",d', "t.csv").tests
    assert [each.text for each in test.conversation] == ["a", "b", "c"]
