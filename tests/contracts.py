"""Generates contracts/ from the models: `make contracts`."""

import argparse
import json
from functools import cache
from pathlib import Path

from greenroom_gateway.main import public_app
from tests.formats import topics
from tests.formats.breaking import promises

FOLDER = Path(__file__).parent.parent / "contracts"
BASELINE = FOLDER / "baseline.json"


@cache
def generated():
    schemas = {f"schemas/{name}.json": schema for name, schema in topics.json_schemas().items()}
    return {"openapi.json": public_app().openapi(), "asyncapi.json": topics.asyncapi(), **schemas}


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", action="store_true", help="also hold later versions to these contracts")
    arguments, documents = parser.parse_args(), generated()
    for stale in FOLDER.glob("schemas/*.json"):
        stale.unlink()
    for name, document in documents.items():
        write(FOLDER / name, document)
    if arguments.baseline:
        write(BASELINE, promises(documents))
