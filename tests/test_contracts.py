import json

from tests import contracts


def test_the_committed_contracts_are_what_the_models_generate():
    committed = {
        path.relative_to(contracts.FOLDER).as_posix(): json.loads(path.read_text())
        for path in contracts.FOLDER.rglob("*.json")
    }
    assert committed == contracts.generated(), "run `make contracts`"
