"""Looking for a text in every row of every collection, as raw BSON."""

import secrets

from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument

from benchmarks.scripted_model import verdicts


def planted():
    word = "".join(secrets.choice("bcdfghklmnprstvz") for _ in range(12))
    return f"is my {word} cake ready"


def holding(stack, text):
    with stack.database() as database:
        raw = database.with_options(CodecOptions(RawBSONDocument))
        return {
            name
            for name in database.list_collection_names()
            if any(text.encode() in row.raw for row in raw[name].find())
        }


def echo(asked):
    """An agent that repeats the customer, so that its answers hold the planted text too."""
    if asked.purpose == "agent":
        return f"You asked: {asked.last}"
    return verdicts(asked, "met") if asked.purpose == "verdicts" else None
