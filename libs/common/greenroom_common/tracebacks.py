"""Tracebacks that say where and what, and quote no data: an error's message may hold a customer's words."""

import traceback

from pydantic import ValidationError
from pymongo.errors import BulkWriteError, ConnectionFailure, OperationFailure


def describe(error: BaseException) -> str:
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    if isinstance(error, ValidationError):
        # Not even where the fault is: a location can be a key of the input.
        return f"{name}: {error.title}: {', '.join(sorted({each['type'] for each in error.errors()}))}"
    if isinstance(error, BulkWriteError):
        refusals = [*error.details.get("writeErrors", ()), *error.details.get("writeConcernErrors", ())]
        return f"{name}: codes {sorted({each.get('code', 0) for each in refusals})}"
    if isinstance(error, OperationFailure):
        return f"{name}: code {error.code} {(error.details or {}).get('codeName', '')}".rstrip()
    about_a_connection = isinstance(error, ConnectionFailure | ConnectionError) or kind.__module__ == "aiokafka.errors"
    return f"{name}: {error}" if about_a_connection else name


def without_data(error: BaseException) -> str:
    """The error, then its causes and, for a group, its members."""
    parts, seen, waiting = [], set(), [error]
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        parts.append(f"{describe(each)}\n{''.join(traceback.format_tb(each.__traceback__))}")
        if cause := each.__cause__ or (None if each.__suppress_context__ else each.__context__):
            waiting.append(cause)
        if isinstance(each, BaseExceptionGroup):
            waiting.extend(each.exceptions)
    return "Caused by ".join(parts).rstrip()
