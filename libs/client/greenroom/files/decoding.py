from charset_normalizer import from_bytes

from greenroom.files.remarks import FileRefused, Remark

_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decoded(content: bytes, name: str, notes: list[Remark]) -> str:
    # The smallest sample and no threshold make validity decide: how tidy a short text looks says nothing.
    match = from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=_CANDIDATES, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match)[:8]:
        raise FileRefused.at(name, "This is not text in an encoding that can be read; save it as UTF-8")
    if match.encoding == "cp1252":
        notes.append(Remark(name, "Read as Windows-1252 (Western European). If it is not, save it as UTF-8"))
    return str(match).removeprefix("\ufeff")
