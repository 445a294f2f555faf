"""Generates contracts/ from the models: `make contracts`."""

import json
from pathlib import Path

from greenroom_gateway.main import public_app

FOLDER = Path(__file__).parent.parent / "contracts"


def generated():
    return {"openapi.json": public_app().openapi()}


if __name__ == "__main__":
    for name, document in generated().items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n")
