import pytest
from aiohttp import web

from greenroom_common.models.client import ModelClient
from greenroom_common.settings import Settings
from tests.providers.provider import KEY, Pauses, Provider


@pytest.fixture
async def provider():
    served, app = Provider(), web.Application()
    app.router.add_route("*", "/{path:.*}", served.handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    served.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield served
    await runner.cleanup()


@pytest.fixture
def pauses():
    return Pauses()


@pytest.fixture
async def client_with(provider, pauses):
    made = []

    def make(**settings):
        shared = {"openai_base_url": f"{provider.url}/v1", "openai_api_key": KEY, "models": {}}
        made.append(ModelClient(Settings(**shared | settings), pauses))
        return made[-1]

    yield make
    for client in made:
        await client.close()


@pytest.fixture
def client(client_with):
    return client_with()
