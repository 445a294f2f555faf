"""Short ways to make an agent call tools, and to read what came of it."""

import pytest

from benchmarks.scripted_model import calling, completion
from greenroom import SimulationTest
from tests.support import replay

TEST_DATA = "This is test data. Invent no details from it."


def simulation(**fields):
    brief = {"name": "Refund", "customer": "Calm.", "goal": "A refund.", "criteria": "Is polite."}
    return SimulationTest(**{**brief, "first_message": "Hello", "max_turns": 1, **fields})


both_kinds = pytest.mark.parametrize("kind", [replay, simulation])


def calls(*steps):
    """A script: in each reply the agent makes these calls, one a step, and then answers.

    Arguments that are given as text are sent as they are.
    """

    def script(asked):
        roles = [message["role"] for message in reversed(asked.body["messages"])]
        if asked.purpose != "agent" or (done := roles[: roles.index("user")].count("assistant")) >= len(steps):
            return None
        name, arguments = steps[done]
        if not isinstance(arguments, str):
            return calling((name, arguments))
        call = {"id": "call_0", "type": "function", "function": {"name": name, "arguments": arguments}}
        return completion(None, "tool_calls", tool_calls=[call])

    return script


def action(shop, name="refund", **fields):
    return {"name": name, "kind": "api", "url": f"{shop.url}/{name}", **fields}


def connection(shop, **fields):
    return {"name": "shop", "kind": "mcp", "url": shop.mcp_url, **fields}


def uses(result):
    return [use for turn in result.transcript for use in turn.tools]


def offered(asked):
    return [tool["function"]["name"] for tool in asked.body.get("tools", ())]
