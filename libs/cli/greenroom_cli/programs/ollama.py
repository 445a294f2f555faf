"""A small real language model, served on loopback by an Ollama of our own."""

import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from huggingface_hub import snapshot_download

from greenroom_cli.programs.cache import cached
from greenroom_cli.programs.child import child, free_port
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.errors import ProgramError

SMALL_MODEL = "smollm2-1.7b-instruct"
CONTEXT_TOKENS = 8192

_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_FILES = [
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]

# ChatML, with the function-calling prompt from the model's card. Ollama refuses requests with tools
# unless the template mentions them, and learns from the template how to find calls in a reply.
_TEMPLATE = Path(__file__).with_name("smollm2.gotmpl")

_MODELFILE = '''\
FROM .
TEMPLATE """{template}"""
PARAMETER stop <|im_start|>
PARAMETER stop <|im_end|>
'''


@contextmanager
def small_model() -> Iterator[str]:
    """Serve SMALL_MODEL and yield the base URL of its OpenAI-compatible API."""
    program = locate("ollama", ["ollama >=0.24 cpu*"])
    home = cached(f"{SMALL_MODEL}-q8_0", SMALL_MODEL, lambda folder: _create(program, folder))
    with _serve(program, home) as env:
        yield f"http://{env['OLLAMA_HOST']}/v1"


@contextmanager
def _serve(program: Path, home: Path) -> Iterator[dict[str, str]]:
    port = free_port()
    env = {
        "HOME": str(home),  # Ollama keeps its key and settings under ~/.ollama, whatever OLLAMA_MODELS says
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
        "OLLAMA_KEEP_ALIVE": "-1",
    }
    # Several commands may serve the model at once, so each has a log of its own.
    logs = Path(tempfile.mkdtemp(prefix="greenroom-ollama-"))
    with child([program, "serve"], logs / "ollama.log", env) as server:
        server.wait_until(lambda: _accepts(port), seconds=60)
        yield env
    shutil.rmtree(logs, ignore_errors=True)  # kept after a failure, whose message may point to it


def _create(program: Path, home: Path) -> None:
    weights = _download()
    source = home / "source"
    source.mkdir()
    for name in _FILES:
        _link_or_copy((weights / name).resolve(), source / name)
    (source / "Modelfile").write_text(_MODELFILE.format(template=_TEMPLATE.read_text()))
    print(f"Converting {SMALL_MODEL}, which takes about a minute...", file=sys.stderr)
    command = [str(program), "create", SMALL_MODEL, "--quantize=q8_0"]
    with _serve(program, home) as env, child(command, home / "create.log", env, cwd=source) as creator:
        creator.wait_for_success()
    shutil.rmtree(source)
    _drop_unused_blobs(home / "models")


def _drop_unused_blobs(models: Path) -> None:
    """Creating the model leaves 7 GB of unquantised copies behind."""
    manifests = "".join(path.read_text() for path in (models / "manifests").rglob("*") if path.is_file())
    for blob in (models / "blobs").glob("sha256-*"):
        if blob.name.removeprefix("sha256-") not in manifests:
            blob.unlink()


def _download() -> Path:
    try:
        return Path(snapshot_download(_REPOSITORY, allow_patterns=_FILES))
    except Exception as error:  # its HTTP library's errors come through as well as its own
        raise ProgramError(
            f"Could not download {_REPOSITORY} (3.4 GB) from Hugging Face: {error}\n"
            "Check your network connection and disk space, and try again."
        ) from error


def _link_or_copy(original: Path, copy: Path) -> None:
    """Hugging Face's cache is made of symbolic links, which Ollama will not follow out of a folder."""
    try:
        copy.hardlink_to(original)
    except OSError:
        shutil.copyfile(original, copy)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
