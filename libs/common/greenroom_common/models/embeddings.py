"""The embeddings wire format. Pure."""

from typing import Any

from pydantic import FiniteFloat, TypeAdapter

from greenroom_common.api.outcomes import Usage

TEXTS_A_REQUEST = 64

_VECTORS = TypeAdapter(list[list[FiniteFloat]])


def read_embeddings(reply: Any, expected: int) -> tuple[list[list[float]], Usage]:
    # Some servers leave out an index of 0.
    listed = sorted(reply["data"], key=lambda item: item.get("index", 0))
    vectors = _VECTORS.validate_python([item["embedding"] for item in listed])
    if len(vectors) != expected or not all(vectors) or len(set(map(len, vectors))) > 1:
        raise ValueError("not one vector of the same length for each text")
    return vectors, Usage(calls=1, input_tokens=(reply.get("usage") or {}).get("prompt_tokens") or 0)
