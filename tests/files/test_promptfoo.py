import pytest

from greenroom.files import FileRefused, read_tests

CONFIG = b"""
prompts: ['Do you sell {{ item }}?', 'Another']
providers: [openai:any]
defaultTest:
  assert: [{type: llm-rubric, value: Is polite.}]
tests:
  - vars: {item: [rye, spelt]}
    assert: [{type: llm-rubric, value: 'Names {{item}}.'}, {type: contains, value: 'yes'}]
  - vars: {other: x}
  - file://more.csv
"""


def test_a_config_becomes_tests_and_the_rest_is_listed():
    tests, notes = read_tests(CONFIG, "p.yaml", beside={"more.csv": b"item\n007"}.__getitem__)
    assert [test.texts for test in tests] == [
        ["Do you sell rye?", "Is polite.\nNames rye."],
        ["Do you sell spelt?", "Is polite.\nNames spelt."],
        ["Do you sell 007?", "Is polite."],
    ]
    for words in ("providers", "but the first", "`contains`", "p.yaml:9: tests[1]: Not carried over: the whole test"):
        assert words in "\n".join(map(str, notes))


def test_a_table_carries_every_rubric_column():
    table = b"question,__expected1,__expected2\nOpen?,llm-rubric: Says no.,grade: Is brief.\nSum?,4,"
    tests, notes = read_tests(table, "t.csv")
    assert [test.texts for test in tests] == [["Open?", "Says no.\nIs brief."]]
    assert {note.place for note in notes} == {"t.csv: row 3"}


def test_a_chat_prompt_loses_only_its_system_message():
    files = {"chat.json": b'[{"role": "system", "content": "Be kind."}, {"role": "user", "content": "{{q}}"}]'}
    config = b"prompts: [file://chat.json]\ntests: [{vars: {q: Hi}, assert: [{type: llm-rubric, value: Greets.}]}]"
    tests, notes = read_tests(config, "p.yaml", beside=files.__getitem__)
    assert tests[0].texts == ["Hi", "Greets."]
    assert "system message" in str(*notes)


def test_the_message_is_not_guessed_among_variables():
    table = b"a,b,__expected\nx,y,llm-rubric: Helps."
    with pytest.raises(FileRefused, match="--column message="):
        read_tests(table, "t.csv")
    assert read_tests(table, "t.csv", {"message": "b"}).tests[0].texts == ["y", "Helps."]
