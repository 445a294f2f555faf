import json
from datetime import UTC, datetime

import pytest

from greenroom.files import FileRefused
from greenroom.files.conversations import read_conversations

HELLO = [{"role": "customer", "text": "Hi"}]


def read(*records):
    return read_conversations("\n".join(map(json.dumps, records)).encode(), "c.jsonl").conversations


@pytest.mark.parametrize(
    "time",
    [
        "2027-01-31T15:30:00+01:00", "2027-01-31 14:30 UTC", 1801405800, 1801405800000, "31.01.2027 14:30",
        "1/31/2027 2:30 PM", "31/01/2027 14:30", "Sun, 31 Jan 2027 14:30:00 GMT", "January 31st, 2027 at 2:30 pm",
    ],
)  # fmt: skip
def test_common_spellings_of_a_time_agree(time):
    assert read({"id": 1, "time": time, "messages": HELLO})[0].time == datetime(2027, 1, 31, 14, 30, tzinfo=UTC)


def test_an_afternoon_hour_marked_as_morning_is_refused():
    with pytest.raises(FileRefused, match="not a time"):
        read({"time": "1/31/2027 13:30 AM", "messages": HELLO})


def test_every_doubtful_line_is_named():
    with pytest.raises(FileRefused, match=r"(?s):1: time.*more than one day.*:2: channel.*:3: messages\[0\].role"):
        read({"time": "01/02/2027", "messages": HELLO}, {"channel": "fax", "messages": HELLO}, [{"role": "cook"}])


def test_a_message_log_keeps_what_the_customer_saw_under_a_stable_id():
    log = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "This?"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "content": None, "tool_calls": [{}]},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": "Rye."},
    ]
    [conversation] = read({"messages": log}, {"messages": log})
    seen = [(each.role, each.text, len(each.attachments)) for each in conversation.messages]
    assert seen == [("customer", "This?", 1), ("agent", "Rye.", 0)]


def test_a_branch_survives_the_messages_dropped_from_it():
    answers = [{"role": "agent", "text": text, "parent": 1} for text in "AB"]
    [conversation] = read({"messages": [*HELLO, {"role": "tool", "content": "x"}, *answers]})
    assert [each.parent for each in conversation.messages] == ["", "0", "0"]


@pytest.mark.parametrize(
    "said", [{"content": [{"type": "text", "text": {"value": "Hi", "annotations": []}}]}, {"text": "", "content": "Hi"}]
)
def test_what_was_said_is_not_lost(said):
    [conversation] = read({"messages": [{"role": "user", **said}]})
    assert conversation.messages[0].text == "Hi"


def test_a_field_left_out_of_a_message_is_listed():
    log = [{"role": "tool", "content": "42", "tool_call_id": "1"}, {"role": "agent", "content": "No", "rating": "down"}]
    [note] = read_conversations(json.dumps(log).encode(), "c.jsonl").notes
    assert note.message == "Left out: the fields messages[].rating"
