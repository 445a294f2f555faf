import json
import logging

import pytest
from opentelemetry.trace import NonRecordingSpan, SpanContext, use_span
from pydantic import TypeAdapter
from pymongo.errors import BulkWriteError, DuplicateKeyError

from greenroom_common import logs

TELLTALE = "Wombat7Tangerine"
log = logging.getLogger(__name__)


@pytest.fixture
def written(tmp_path):
    root = logging.getLogger()
    handlers, root.handlers = root.handlers, []
    logs.to_file(tmp_path / "log")
    yield (tmp_path / "log").read_text
    root.handlers[0].close()
    root.handlers = handlers


def refusal():
    try:
        TypeAdapter(dict[str, int]).validate_python({TELLTALE: TELLTALE})
    except ValueError as error:
        return error


QUOTING = [
    (refusal(), "int_parsing"),
    (BulkWriteError({"writeErrors": [{"code": 121, "op": {"text": TELLTALE}}]}), "121"),
    (DuplicateKeyError(f"dup key: {TELLTALE}", 11000, {"keyValue": TELLTALE}), "11000"),
]


@pytest.mark.parametrize(("error", "clue"), [*QUOTING, (ExceptionGroup("", [KeyError(TELLTALE)]), "KeyError")])
def test_a_traceback_says_where_and_what_and_quotes_no_data(written, error, clue):
    try:
        raise RuntimeError(TELLTALE) from error
    except RuntimeError:
        log.exception("It failed")

    assert TELLTALE not in written()
    assert all(part in json.loads(written())["exception"] for part in (clue, "RuntimeError", "test_logs.py"))


@pytest.mark.parametrize(("error", "clue"), QUOTING)
def test_an_error_in_a_message_quotes_no_data(written, error, clue):
    log.warning("It failed: %s", error)

    assert TELLTALE not in written() and clue in json.loads(written())["message"]


def test_a_line_carries_the_trace_that_it_was_written_in(written):
    with use_span(NonRecordingSpan(SpanContext(0xAB, 0xCD, is_remote=False))):
        log.warning("Slow")

    assert json.loads(written())["trace_id"] == f"{0xAB:032x}"
