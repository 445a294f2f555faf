import signal

import psutil

from greenroom import AgentConfig, Greenroom
from greenroom_cli.stack.home import Home
from tests.cli.commands import Shell, ended
from tests.support import eventually, replay


def client_of(home):
    return Greenroom(eventually(home.announced).url, home.key().get_secret_value())


def test_ctrl_c_leaves_no_mongod_and_the_next_start_finishes_the_run(tmp_path, model):
    shell, home, gate = Shell(tmp_path, OPENAI_BASE_URL=model.url), Home(tmp_path / "data"), model.hold()
    with shell.started("serve", "--port=0") as server, client_of(home) as client:
        agent = client.create_agent(AgentConfig(name="bakery", model=model.name))
        client.create_test(agent.id, replay())
        run = client.start_run(agent.id)
        gate.wait_for(1)
        [mongod] = [each for each in psutil.Process(server.pid).children() if each.name() == "mongod"]

        server.send_signal(signal.SIGINT)

        assert (ended(server).status, mongod.is_running()) == (0, False)
    gate.open()
    with shell.serving(), client_of(home) as client:
        assert client.wait(run.id).counts.passed == 1
