import re

import pytest

from greenroom.files.yaml_text import parse_yaml
from greenroom_cli.errors import UsageError
from greenroom_cli.suites.suite import read_suite

HEAD = "agent: {name: bakery, model: any}\ntests:\n"


@pytest.fixture
def read(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "suite.yaml").write_bytes(text.encode(encoding))
        return read_suite(tmp_path / "suite.yaml")

    return written


@pytest.fixture
def problems(read):
    """Each problem, from its line number on."""

    def refused(*arguments):
        with pytest.raises(UsageError) as refusal:
            read(*arguments)
        return [line.partition("suite.yaml:")[2] for line in str(refusal.value).splitlines()]

    return refused


@pytest.mark.parametrize("text", ["007", "no", "true", "13:00", "1.10", "2027-01-02", "0x1F", "C#"])
def test_text_stays_text(read, text):
    [test] = read(f"{HEAD}- id: {text}\n  message: {text}\n  expectation: {text}\n  tags: {text}").tests
    assert [test.id, *test.texts, *test.tags] == [text] * 4


def test_only_free_form_json_has_numbers_and_booleans():
    parsed = parse_yaml("id: 12\nbody: {n: 12, on: true, zip: 007, quoted: '12'}")
    assert parsed.value == {"id": "12", "body": {"n": 12, "on": True, "zip": "007", "quoted": "12"}}


def test_a_file_saved_on_windows_reads_the_same(read):
    text = f"{HEAD}- message: |\n    Grüezi\n    mitenand\n  expectation: Greets.\n"
    assert read(text.replace("\n", "\r\n"), "utf-8-sig") == read(text)


@pytest.mark.parametrize(
    "agent",
    [
        "model: any, tools: [{name: find, kind: <web_search>, platforms: [<internal>]}]",
        "model: any, deployments: [{platform: <website>, model: Other}], platform_instructions: {<internal>: Be brief}",
        "endpoint: {url: 'https://agent.example', acts: <for_real>}",
    ],
)
def test_an_agents_keywords_may_be_typed_in_any_letter_case(read, agent):
    def typed(spelling):
        fields = re.sub(r"<(\w+)>", lambda keyword: spelling(keyword[1]), agent)
        return read(f"agent: {{name: bakery, {fields}}}\ntests: [{{message: Hi, expectation: Greets.}}]")

    assert typed(str.upper) == typed(lambda word: word.replace("_", " ").capitalize()) == typed(str)


def test_comments_and_shared_fields_are_understood(read):
    text = f"{HEAD}- &first\n  message: 'Order #12' #late\n  expectation: Helps. # or not\n- {{<<: *first, message: B}}"
    assert [test.texts for test in read(text).tests] == [["Order #12", "Helps."], ["B", "Helps."]]


def test_every_problem_is_named_with_its_line_and_the_field_as_written(problems):
    lines = ["- id: a", "  message: ''", "  Expectation: ' '", "- expectation: Helps.", "  tag: x", "- Hello"]
    assert problems(HEAD + "\n".join(lines)) == [
        "4: tests[0].message: Must not be empty",
        "5: tests[0].expectation: Must not be blank",
        "6: tests[1]: Give a `message` or a `conversation`",
        "7: tests[1].tag: Unknown field",
        "8: tests[2]: Must be fields, each as `name: value`",
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- message: Order #12 is late\n  expectation: Helps.", 3, "needs quotes"),
        ("- message: Note: late", 3, "needs quotes"),
        ("- message: *urgent*", 3, ""),
        ("- message: A\n  message: B", 4, "given twice"),
        ("\t- message: A", 3, "tabs"),
        ("- message: A\x01", 3, "control characters"),
        ("- {id: a, message: A, expectation: E}\n- {id: a, message: B, expectation: E}", 4, "has this id too"),
        ("Agent: {name: other}", 1, "given twice"),
        ("---\nagent: {}", 4, "second document"),
        ("  []", 2, "at least 1"),
        ("  " + "[" * 70 + "]" * 70, 3, "nested deeper"),
        ("  " + "[" * 10_000, 3, "nest"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_cannot_be_read_as_meant_is_refused_at_its_line(problems, text, line, cause):
    [problem] = problems(HEAD + text)
    assert problem.startswith(f"{line}: ")
    assert cause in problem


def test_a_windows_encoding_is_read_and_the_user_is_told(read, capsys):
    [test] = read(f"{HEAD}- message: Grüezi mitenand\n  expectation: Greets.", "cp1252").tests
    assert test.texts[0] == "Grüezi mitenand"
    assert "Windows-1252" in capsys.readouterr().err


@pytest.mark.parametrize(("seed", "levels"), [("[]", 9), ("x" * 20_000, 4)], ids=["many values", "long text"])
def test_aliases_cannot_make_a_small_file_huge(problems, seed, levels):
    copies = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels))
    [problem] = problems("\n".join([f"a0: &a0 {seed}", *copies]))
    assert "aliases expand" in problem
