"""What the command line alone does to a suite's agent: it expands variables, and reads knowledge from files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from greenroom_common.api.addresses import SECRET_REFERENCE, holds_a_credential
from greenroom_common.api.base import invalid

type At = tuple[str | int, ...]


@dataclass
class Surroundings:
    folder: Path
    variables: Mapping[str, str]
    needs_variables: bool = True
    """If not, one that is unset gets a stand-in: enough to check the file, but not to use it."""
    typed_secrets: dict[str, str] = field(default_factory=dict)
    """Credentials that were typed straight into a header, under the names that now stand there."""


def with_surroundings(agent: dict[str, Any], surroundings: Surroundings) -> dict[str, Any]:
    agent = dict(agent)
    if "endpoint" in agent:
        agent["endpoint"] = _connection(agent["endpoint"], surroundings, ("endpoint",))
    if isinstance(agent.get("tools"), list):
        agent["tools"] = [_connection(tool, surroundings, ("tools", n)) for n, tool in enumerate(agent["tools"])]
    if isinstance(agent.get("knowledge"), list):
        agent["knowledge"] = [
            document for n, entry in enumerate(agent["knowledge"]) for document in _documents(entry, surroundings, n)
        ]
    return agent


def _connection(fields: Any, surroundings: Surroundings, at: At) -> Any:
    """A variable in a URL is expanded here. In a header it stays a name, and its value becomes a secret."""
    if not isinstance(fields, dict):
        return fields

    def value_of(reference: re.Match[str]) -> str:
        if not surroundings.variables.get(reference[1]):
            if not surroundings.needs_variables:
                return _stand_in(reference.string[: reference.start()])
            raise invalid(f"The variable {reference[1]} is not set", *at, "url")
        return surroundings.variables[reference[1]].strip()

    fields = dict(fields)
    if isinstance(fields.get("url"), str):
        fields["url"] = SECRET_REFERENCE.sub(value_of, fields["url"])
    if isinstance(fields.get("headers"), dict):
        fields["headers"] = dict(fields["headers"])
        for header, value in fields["headers"].items():
            if isinstance(value, str) and value.strip() and holds_a_credential(header, value):
                name = re.sub(r"[^A-Z0-9]", "_", f"typed_{fields.get('name', 'endpoint')}_{header}".upper())[:100]
                surroundings.typed_secrets[name] = value
                fields["headers"][header] = f"${{{name}}}"
    return fields


def _stand_in(before: str) -> str:
    return "1" if before.endswith(":") else "unset" if before else "https://unset.invalid"


def _documents(entry: Any, surroundings: Surroundings, index: int) -> list[Any]:
    if not isinstance(entry, dict) or list(entry) != ["files"]:
        return [entry]
    pattern = str(entry["files"])
    try:
        paths = sorted(path for path in surroundings.folder.glob(pattern) if path.is_file())
    except ValueError, NotImplementedError:
        paths = []
    if not paths:
        raise invalid(f"No file beside the suite matches {pattern!r}", "knowledge", index, "files")
    documents = []
    for path in paths:
        try:
            documents.append({"title": path.stem, "text": path.read_text(encoding="utf-8-sig")})
        except (OSError, UnicodeError) as error:
            raise invalid(f"{path} cannot be read as UTF-8 text: {error}", "knowledge", index, "files") from None
    return [document for document in documents if document["text"].strip()]
