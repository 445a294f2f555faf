"""The scripted model, with an agent that can be told to get some answers wrong, so that two runs differ."""

import argparse

from aiohttp import web

from benchmarks.harness import FAILING_MARK
from benchmarks.scripted_model import Asked, Reply, ScriptedModel, verdicts

SLIP = "Get every order that ends in 00 wrong."


def _reply(asked: Asked) -> Reply:
    if asked.purpose == "agent" and SLIP in asked.body["messages"][0]["content"] and "00?" in asked.last:
        return f"Never. {FAILING_MARK}"
    return verdicts(asked, "not_met") if asked.purpose == "verdicts" and FAILING_MARK in asked.last else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    web.run_app(ScriptedModel(_reply).app(), host="127.0.0.1", port=parser.parse_args().port, access_log=None)
