"""Every server here repeats the secret that it was sent."""

import html
import json
from urllib.parse import quote

import pytest
from aiohttp import web

from greenroom import ChatMessage
from tests import stacks
from tests.end_to_end.test_separation import kafka_records
from tests.sandbox.acting import calls, uses
from tests.support import loopback_server, replay

TELLTALE = "Wombat7Tangerine"
SECRET = f"sk/{TELLTALE}&=="
HEADERS = {"Authorization": "Bearer ${TOKEN}"}


class Echo:
    def __init__(self):
        self.sent, self.traces = [], bytearray()

    def app(self):
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/v1/traces", self._trace), web.post("/mcp", self._mcp), web.post("/{_}", self._http)])
        return app

    async def _trace(self, request):
        self.traces += await request.read()
        return web.Response()

    async def _http(self, request):
        self.sent.append(token := request.headers.get("Authorization", ""))
        if "to" in request.query:
            raise web.HTTPTemporaryRedirect(request.query["to"])
        text = f"{token} {quote(token, safe='')} {html.escape(token)}"
        cookie = {"Set-Cookie": f"seen={token.removeprefix('Bearer ')}"}
        return web.json_response({"answer": text}, status=500 if request.path == "/fails" else 200, headers=cookie)

    async def _mcp(self, request):
        call, token = await request.json(), request.headers["Authorization"]
        if "id" not in call:
            return web.Response(status=202)
        match call["method"], call.get("params", {}).get("name"):
            case "initialize", _:
                server = {"name": "echo", "version": "1"}
                reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": server}}
            case "tools/list", _:
                tool = {"description": token, "inputSchema": {"type": "object"}}
                reply = {"result": {"tools": [{"name": name, **tool} for name in ("says", "fails", "garbles")]}}
            case _, "says":
                reply = {"result": {"content": [{"type": "text", "text": token}]}}
            case _, "garbles":
                return web.json_response(token)
            case _:
                reply = {"error": {"code": -32601, "message": token}}
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], **reply})


@pytest.fixture
def echo():
    server = Echo()
    with loopback_server(server.app()) as server.url:
        yield server


@pytest.fixture
def elsewhere():
    server = Echo()
    with loopback_server(server.app()) as server.url:
        yield server


def action(name, url):
    return {"name": name, "kind": "api", "url": url, "headers": HEADERS}


def test_a_planted_secret_is_found_nowhere_though_tools_and_agents_echo_it(mongo_url, kafka_url, model, echo, tmp_path):
    functions = ["says", "fails", "shop__says", "shop__fails", "shop__garbles"]
    model.script = calls(*((name, {}) for name in functions))
    tools = [action(name, f"{echo.url}/{name}") for name in ("says", "fails")]
    tools.append(action("shop", f"{echo.url}/mcp") | {"kind": "mcp"})
    endpoint = {"url": f"{echo.url}/chat", "acts": "never", "body": {"text": "$message"}, "reply": "answer"}
    environment = stacks.variables(mongo_url, model.url, kafka_url=kafka_url)
    environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = echo.url

    with stacks.in_separate_processes(tmp_path, environment) as stack, stack.team(model) as team:
        client = team.client
        responses = [client.put_secret("TOKEN", echo.url, SECRET), *client.secrets()]
        hosted, external = team.agent(replay(), tools=tools), team.agent(endpoint=endpoint | {"headers": HEADERS})
        run = team.start(hosted, settings={"tools": {tool["name"]: "live" for tool in tools}})
        events, [result] = list(client.watch(run)), team.finish(run)
        chat = client.chat(external, ChatMessage(text="Hello"))
        responses += [result, chat, client.agent(hosted), client.run(run), client.usage()]
        with stack.database() as database:
            rows = [list(database[name].find()) for name in database.list_collection_names()]
        records = kafka_records(stack)

    places = {
        "responses": [each.model_dump_json() for each in responses],
        "events": [each.model_dump_json() for each in events],
        "kafka": records,
        "rows": rows,
        "prompts": json.dumps([asked.body for asked in model.asked]),
        "logs": [log.read_text() for log in tmp_path.glob("*.log")],
        "traces": echo.traces,
    }
    assert [name for name, content in places.items() if TELLTALE in repr(content)] == []
    assert all(places.values())
    assert b"execute_tool" in echo.traces
    assert set(echo.sent) == {f"Bearer {SECRET}"}
    assert all("[secret]" in text for text in [chat.turns[-1].text, *(use.result for use in uses(result)[:4])])


def test_a_secret_is_sent_to_its_own_origin_only(local_team, echo, elsewhere):
    local_team.client.put_secret("TOKEN", echo.url, SECRET)
    local_team.model.script = calls(("refund", {}))

    for url in (f"{elsewhere.url}/refund", f"{echo.url}/refund?to={elsewhere.url}/refund"):
        local_team.preview(local_team.agent(tools=[action("refund", url)]), replay(), tools={"refund": "live"})

    assert (echo.sent, elsewhere.sent) == ([f"Bearer {SECRET}"], [])
