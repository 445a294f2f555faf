import os

import pytest

from greenroom_cli.main import main
from tests.cli.commands import Ended, Shell, is_setting


@pytest.fixture
def shell(tmp_path, model):
    return Shell(tmp_path, OPENAI_BASE_URL=model.url)


@pytest.fixture
def greenroom(tmp_path, monkeypatch, capsys):
    """Calls the command line in this process, with no settings but a data folder."""
    for name in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GREENROOM_DATA_DIR", str(tmp_path / "data"))

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["greenroom", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return Ended(end.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def run(local_stack, local_team, greenroom, monkeypatch):
    """`greenroom run` against the shared stack, as this test's organisation."""
    monkeypatch.setenv("GREENROOM_API_KEY", local_team.key)
    return lambda *arguments: greenroom("run", "--server", local_stack.url, *arguments)
