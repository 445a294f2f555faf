import hashlib


def digest(*parts: str | bytes) -> str:
    """A 96-bit name for some content. Each part is length-prefixed, so no two lists collide by joining."""
    hasher = hashlib.sha256()
    for part in parts:
        raw = part.encode() if isinstance(part, str) else part
        hasher.update(len(raw).to_bytes(8))
        hasher.update(raw)
    return hasher.hexdigest()[:24]
