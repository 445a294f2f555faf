"""DeepEval is a library, so its command is a script, which runs in DeepEval's own environment."""

import json
from pathlib import Path

from benchmarks.speed.peers import installing
from benchmarks.speed.peers.timing import CONCURRENCY, Invocation, Peer
from benchmarks.speed.work import AGENT, TURNS, Work

_VARIABLES = {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_FILE_SYSTEM": "READ_ONLY",
}


def _prepare(work: Work, folder: Path) -> Invocation:
    given, results = folder / "work.json", folder / "results.json"
    tests = [test.model_dump(mode="json") for test in work.tests("deepeval")]
    settings = {"model": AGENT.model, "instructions": AGENT.instructions, "turns": TURNS, "concurrency": CONCURRENCY}
    given.write_text(json.dumps({"kind": work.kind, "tests": tests, **settings}))
    results.unlink(missing_ok=True)
    # Without -I, this file would hide the library from the script beside it.
    return Invocation(
        [installing.deepeval_python(), "-I", Path(__file__).with_name("deepeval_script.py"), given, results],
        _VARIABLES,
        lambda: [(test, outcome) for test, outcome in json.loads(results.read_bytes())],
    )


DEEPEVAL = Peer("DeepEval", _prepare)
