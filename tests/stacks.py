"""The two stacks that the end-to-end tests run on, and one test's own corner of a stack."""

import json
import secrets
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2
import pymongo
from aiohttp import web

from benchmarks.scripted_model import ScriptedModel
from greenroom import AgentConfig, Greenroom, NewOrganisation, NewPreview, NewRun, OrganisationSettings
from greenroom_cli.programs.child import free_port
from greenroom_cli.stack.home import Home
from greenroom_cli.stack.local import listen, local_stack, url_of
from greenroom_cli.stack.processes import ServiceProcesses
from greenroom_common.settings import Settings
from tests.support import Gate, loopback_server

OPERATOR_KEY = secrets.token_urlsafe(32)
SECRET_KEY = secrets.token_urlsafe(32)
LEASE_SECONDS = 5
# A model has one price for all tests, so a test that needs one takes a name of its own from these.
PRICED_MODELS = [f"priced-{number}" for number in range(100)]
PRICES = {
    **{name: {"call": "0.1"} for name in PRICED_MODELS},
    **{f"{name}:tokens": {"input": 0.15, "output": "0.6"} for name in PRICED_MODELS},
    "tool:paid_look_up": {"call": "0.07"},
}


@dataclass
class Model:
    """One test's model: what it was asked, and the script that answers (see benchmarks.scripted_model)."""

    name: str
    url: str
    script: object = None
    asked: list = field(default_factory=list)

    def calls(self, purpose):
        return [asked for asked in self.asked if asked.purpose == purpose]

    def hold(self, purpose="agent", when=lambda asked: True):
        """From now on, holds these calls back until the returned gate is opened."""
        gate = Gate()

        async def held(asked):
            if asked.purpose == purpose and when(asked):
                await gate.hold()

        self.script = held
        return gate


class Models:
    """One server for all tests. A call reaches the test whose model name it carries, up to any colon."""

    def __init__(self):
        self._by_name = {}
        self._priced = iter(PRICED_MODELS)

    @contextmanager
    def serving(self):
        with loopback_server(ScriptedModel(self._route).app()) as url:
            self.url = f"{url}/v1"
            yield self

    def new(self, *, priced=False):
        model = Model(next(self._priced) if priced else f"model-{secrets.token_hex(4)}", self.url)
        self._by_name[model.name] = model
        return model

    def _route(self, asked):
        if model := self._by_name.get(asked.body["model"].partition(":")[0]):
            model.asked.append(asked)
            return model.script(asked) if model.script else None
        return None


class SearchProvider:
    """Answers like SearXNG, with one page of its own for every query."""

    def __init__(self):
        self.arrived = []

    @contextmanager
    def serving(self):
        app = web.Application()
        app.add_routes([web.get("/search", self._search), web.get("/pages/{name}", self._page)])
        with loopback_server(app) as self.url:
            yield self

    async def _search(self, request):
        self.arrived.append(request.path)
        if request.query["format"] != "json":
            raise web.HTTPForbidden
        hit = {"title": request.query["q"], "url": f"{self.url}/pages/found", "content": "Rye bread."}
        return web.json_response({"query": request.query["q"], "results": [hit]})

    async def _page(self, request):
        self.arrived.append(request.path)
        return web.Response(text="<script>track()</script><h1>Rye</h1><p>Baked daily.</p>", content_type="text/html")


@dataclass
class Stack:
    url: str
    settings: Settings
    processes: ServiceProcesses | None = None

    @contextmanager
    def database(self):
        with pymongo.MongoClient(self.settings.mongo_url.get_secret_value(), tz_aware=True) as client:
            yield client[self.settings.namespace]

    @contextmanager
    def team(self, model):
        new = NewOrganisation(name="Bakery", settings=OrganisationSettings(judge_model=model.name))
        with Greenroom(self.url, OPERATOR_KEY) as operator:
            organisation = operator.create_organisation(new)
        headers = {"Authorization": f"Bearer {organisation.owner_key}"}
        with (
            Greenroom(self.url, organisation.owner_key) as client,
            httpx2.Client(base_url=f"{self.url}/v1", headers=headers, timeout=60) as http,
        ):
            yield Team(organisation.id, organisation.owner_key, client, http, model)


@dataclass
class Team:
    """An organisation of one test's own, with the typed client and plain HTTP."""

    id: str
    key: str
    client: Greenroom
    http: httpx2.Client
    model: Model

    def agent(self, *tests, **config):
        """Saves an agent with these tests, and returns its id."""
        hosted = {} if "endpoint" in config else {"model": self.model.name, "instructions": "Be helpful."}
        agent = self.client.create_agent(AgentConfig(**{"name": secrets.token_hex(4), **hosted, **config}))
        for test in tests:
            self.client.create_test(agent.id, test)
        return agent.id

    def start(self, agent_id, **new):
        return self.client.start_run(agent_id, NewRun(**new)).id

    def finish(self, run_id):
        """Waits for the run's end, and returns its results."""
        self.client.wait(run_id)
        return list(self.client.results(run_id))

    def run(self, agent_id, **new):
        return self.finish(self.start(agent_id, **new))

    def preview(self, agent_id, test, **settings):
        return self.client.preview(agent_id, NewPreview(test=test, settings=settings))


def variables(mongo_url, model_url, **others):
    """The settings of a stack under test, in a namespace of its own."""
    return {
        "OPENAI_BASE_URL": model_url,
        "OPENAI_API_KEY": "key-for-the-model",
        "GREENROOM_MONGO_URL": mongo_url,
        "GREENROOM_NAMESPACE": f"test-{secrets.token_hex(4)}",
        "GREENROOM_OPERATOR_KEY": OPERATOR_KEY,
        "GREENROOM_SECRET_KEYS": SECRET_KEY,
        "GREENROOM_ALLOWED_ADDRESSES": "127.0.0.1",
        "GREENROOM_PRICES": json.dumps(PRICES),
        "GREENROOM_LEASE_SECONDS": str(LEASE_SECONDS),
        "GREENROOM_DRAIN_SECONDS": "5",
        "GREENROOM_KAFKA_PARTITIONS": "2",
        **{f"GREENROOM_{name.upper()}": value for name, value in others.items()},
    }


def settings_from(environment):
    ours = {name: value for name, value in environment.items() if not name.startswith("OTEL_")}
    return Settings(**{name.removeprefix("GREENROOM_").lower(): value for name, value in ours.items()})


@contextmanager
def in_one_process(folder, environment):
    settings = settings_from(environment).model_copy(update={"kafka_url": None})
    with listen("127.0.0.1", 0) as listener, local_stack(Home(folder), settings, listener):
        yield Stack(url_of(listener), settings)


@contextmanager
def in_separate_processes(folder, environment):
    port = free_port()
    processes = ServiceProcesses(folder, environment, "127.0.0.1", port)
    with processes.running():
        yield Stack(f"http://127.0.0.1:{port}", settings_from(environment), processes)
