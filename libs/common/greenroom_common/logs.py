import json
import logging
import re
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from opentelemetry import trace
from pydantic import ValidationError
from pymongo.errors import PyMongoError

from greenroom_common import tracebacks

# The MCP SDK's. They quote what a server sent, which may echo a secret; the result says what went wrong.
_QUOTING_LOGGERS = ("mcp", "client")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
        }
        if (context := trace.get_current_span().get_span_context()).is_valid:
            line |= {"trace_id": f"{context.trace_id:032x}", "span_id": f"{context.span_id:016x}"}
        if record.exc_info and record.exc_info[1]:
            line["exception"] = tracebacks.without_data(record.exc_info[1])
        return json.dumps(line)


def _message(record: logging.LogRecord) -> str:
    if record.name == "asyncio":  # it goes on to show a task's result, or a callback's arguments
        return re.split(r"[\n(]", record.getMessage(), maxsplit=1)[0]
    if not (record.args and isinstance(record.args, tuple)):
        return record.getMessage()
    return str(record.msg) % tuple(
        tracebacks.describe(each) if isinstance(each, ValidationError | PyMongoError) else each for each in record.args
    )


def to_standard_error() -> None:
    _use(logging.StreamHandler())


def to_file(path: Path) -> None:
    _use(RotatingFileHandler(path, maxBytes=4_000_000, backupCount=1, delay=True))


def _use(handler: logging.Handler) -> None:
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("greenroom_cli").setLevel(logging.INFO)
    for name in _QUOTING_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
