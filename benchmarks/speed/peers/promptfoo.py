"""promptfoo with `llm-rubric`. Its own simulated user needs its maker's servers, so a local provider plays one."""

import json
from pathlib import Path
from typing import Any

from benchmarks.speed.peers import installing
from benchmarks.speed.peers.timing import CONCURRENCY, Invocation, Peer
from benchmarks.speed.work import AGENT, TURNS, Outcomes, Work
from greenroom import ReplayTest, SimulationTest

_VARIABLES = {
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_DEBUG_LOG": "1",
    "PROMPTFOO_DISABLE_ERROR_LOG": "1",
    "PROMPTFOO_DISABLE_ADAPTIVE_SCHEDULER": "1",
    "PROMPTFOO_DISABLE_TEMPLATE_ENV_VARS": "1",
    "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
}
_OPTIONS = ("--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar")
_ERROR = 2  # a result's `failureReason`


def _prepare(work: Work, folder: Path) -> Invocation:
    config, results = folder / "promptfooconfig.json", folder / "results.json"
    config.write_text(json.dumps(_config(work)))
    results.unlink(missing_ok=True)
    options = [*_OPTIONS, f"--max-concurrency={CONCURRENCY}", f"--config={config}", f"--output={results}"]
    return Invocation(
        [installing.node(), installing.promptfoo(), "eval", *options],
        {**_VARIABLES, "NODE_COMPILE_CACHE": str(folder / "compiled")},
        lambda: _outcomes(results),
    )


def _config(work: Work) -> dict[str, Any]:
    provider: dict[str, Any]
    if work.kind == "replay":
        chat = [{"role": "system", "content": AGENT.instructions}, {"role": "user", "content": "{{message}}"}]
        prompt, provider = json.dumps(chat), {"id": f"openai:chat:{AGENT.model}"}
    else:
        settings = {"model": AGENT.model, "instructions": AGENT.instructions, "turns": TURNS}
        prompt = "You are a customer. {{customer}} {{goal}}"
        provider = {"id": f"file://{Path(__file__).with_name('promptfoo_simulation.mjs')}", "config": settings}
    return {
        "prompts": [prompt],
        "providers": [provider],
        "defaultTest": {"options": {"provider": "openai:chat:rubric"}},
        "tests": [_test(test) for test in work.tests("promptfoo")],
    }


def _test(test: ReplayTest | SimulationTest) -> dict[str, Any]:
    if isinstance(test, ReplayTest):
        given, rubric = {"message": test.conversation[-1].text}, test.expectation
    else:
        given, rubric = {"customer": test.customer, "goal": test.goal}, test.criteria
    return {"description": test.id, "vars": given, "assert": [{"type": "llm-rubric", "value": rubric}]}


def _outcomes(results: Path) -> Outcomes:
    return [
        (each["testCase"]["description"], _outcome(each))
        for each in json.loads(results.read_bytes())["results"]["results"]
    ]


def _outcome(result: dict[str, Any]) -> str:
    if result["failureReason"] == _ERROR:
        return f"an error: {result['error']}"
    return "passed" if result["success"] else "failed"


PROMPTFOO = Peer("promptfoo", _prepare)
