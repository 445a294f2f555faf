from importlib.resources import files


def prompt(package: str | None, name: str) -> str:
    """A prompt file that lies beside the module that uses it. Call it at import time."""
    assert package is not None
    return files(package).joinpath(name).read_text(encoding="utf-8").strip()
