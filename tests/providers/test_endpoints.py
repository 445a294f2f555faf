import asyncio
import json
import resource

import pytest
from aiohttp import web
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import ValidationError

from greenroom_common import telemetry
from greenroom_common.models.calls import ModelFailed
from greenroom_common.settings import Settings
from tests.providers.provider import KEY, call, error, until


async def test_a_model_with_its_own_endpoint_gets_its_own_key_and_nothing_of_the_shared_one(
    provider, client_with, monkeypatch
):
    ambient = {"OPENAI_API_KEY": KEY, "OPENAI_ORG_ID": "org-shared", "OPENAI_CUSTOM_HEADERS": "X-Token: shared"}
    for name, value in (ambient | {"OPENAI_ADMIN_KEY": "shared-admin", "OWN_KEY": "own-key\n"}).items():
        monkeypatch.setenv(name, value)
    own = {"base_url": f"{provider.url}/own/", "api_key_variable": "OWN_KEY", "model": "big"}
    client = client_with(models={"own": own, "open": {"base_url": f"{provider.url}/open"}})
    for model in ("own", "open", "other"):
        await client.complete(call(model=model))
    assert [(each.path, each.body["model"], each.headers.get("Authorization")) for each in provider.arrived] == [
        ("/own/chat/completions", "big", "Bearer own-key"),
        ("/open/chat/completions", "open", None),
        ("/v1/chat/completions", "other", f"Bearer {KEY}"),
    ]
    assert ["shared" in str(each.headers) for each in provider.arrived] == [False, False, True]
    assert provider.arrived[2].headers["OpenAI-Organization"] == "org-shared"


def test_endpoints_are_read_from_the_environment_and_count_as_a_model_endpoint(monkeypatch):
    monkeypatch.setenv("GREENROOM_MODELS", json.dumps({"m": {"base_url": "http://127.0.0.1/v1"}}))
    assert Settings(OPENAI_BASE_URL=None, OPENAI_API_KEY=None).has_model_endpoint


@pytest.mark.parametrize(
    "fields", [{"api_key_variable": "OPENAI_API_KEY"}, {"api_key": KEY}, {"api_key_variable": KEY}]
)
def test_settings_that_would_misplace_a_key_are_refused_without_showing_it(fields):
    with pytest.raises(ValidationError) as refused:
        Settings(models={"m": {"base_url": "http://127.0.0.1/elsewhere", **fields}})
    assert KEY not in str(refused.value)


async def test_a_missing_key_or_endpoint_is_named_and_nothing_is_sent(provider, client_with):
    models = {"m": {"base_url": provider.url, "api_key_variable": "UNSET_KEY"}}
    client = client_with(openai_base_url=None, openai_api_key=None, models=models)
    for model, named in (("m", "UNSET_KEY"), ("other", "add other to GREENROOM_MODELS")):
        with pytest.raises(ModelFailed, match=named):
            await client.complete(call(model=model))
    assert provider.arrived == []


async def test_a_redirect_is_not_followed(provider, client):
    provider.script = lambda _: web.Response(status=307, headers={"Location": f"{provider.url}/elsewhere"})
    with pytest.raises(ModelFailed, match="redirect"):
        await client.complete(call())
    assert provider.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize("said", [f"Bad key {KEY}", "x " * 245 + KEY, "Incorrect API key: sk-shared********6789."])
async def test_no_key_shows_in_an_error(provider, client, said):
    provider.script = lambda _: error(said, 401)
    with pytest.raises(ModelFailed) as failed:
        await client.complete(call())
    assert "sk-sh" not in failed.value.detail


@pytest.mark.parametrize(
    ("given", "path", "header"),
    [
        ("/openai/v1/", "/openai/v1/chat/completions", "Authorization"),
        ("/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1", "api-key"),
        (
            "/openai/deployments/d/chat/completions?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
            "api-key",
        ),
    ],
)
async def test_azure_is_called_as_its_url_asks(provider, client_with, given, path, header):
    await client_with(openai_base_url=provider.url + given).complete(call())
    assert provider.paths == [path]
    assert [name for name, value in provider.arrived[0].headers.items() if KEY in value] == [header]


async def test_2000_calls_can_be_in_flight(provider, client):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < 4500:  # both ends of every connection are in this process
        resource.setrlimit(resource.RLIMIT_NOFILE, (4500, hard))

    async def held(_):
        await everyone.wait()

    everyone, provider.script = asyncio.Event(), held
    calls = asyncio.gather(*(client.complete(call()) for _ in range(2000)))
    await until(lambda: provider.in_flight == 2000)
    everyone.set()
    await calls


async def test_embeddings_come_back_in_the_order_of_their_texts(provider, client):
    def reversed_vectors(arrival):
        data = [{"index": index, "embedding": [float(text)]} for index, text in enumerate(arrival.body["input"])]
        return {"data": data[::-1], "usage": {"prompt_tokens": len(data)}}

    provider.script = lambda arrival: error("Wait", 429) if len(provider.arrived) == 1 else reversed_vectors(arrival)
    vectors, usage = await client.embed("e", [str(number) for number in range(100)], 20)
    assert vectors == [[number] for number in range(100)]
    assert (usage.calls, usage.input_tokens) == (2, 100)


async def test_too_few_embeddings_are_an_error(provider, client):
    provider.script = lambda _: {"data": [{"embedding": [1]}]}
    with pytest.raises(ModelFailed, match="one embedding for each text"):
        await client.embed("e", ["a", "b"], 20)


async def test_spans_hold_usage_and_the_kind_of_error_but_no_text(provider, client, monkeypatch):
    traces, exporter = TracerProvider(), InMemorySpanExporter()
    traces.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(telemetry, "_tracer", tracer := traces.get_tracer("test"))
    with tracer.start_as_current_span("case"):
        await client.complete(call())
        provider.script = lambda _: error("Hello, pay up.", 402)
        with pytest.raises(ModelFailed):
            await client.complete(call())
    good, bad, _ = exporter.get_finished_spans()
    assert (good.attributes["gen_ai.response.model"], good.attributes["gen_ai.usage.output_tokens"]) == ("scripted", 1)
    assert bad.attributes["error.type"] == "credits_exhausted"
    assert "Hello" not in good.to_json() + bad.to_json()


async def test_a_login_in_the_url_is_sent_as_basic_authorisation(provider, client_with):
    await client_with(openai_base_url=provider.url.replace("//", "//ann:p%40ss@") + "/v1").complete(call())
    assert provider.arrived[0].headers["Authorization"] == "Basic YW5uOnBAc3M="


@pytest.mark.parametrize(("host", "login"), [("127.0.0.2", "Basic YW5uOnBhc3M="), ("127.0.0.1", None)])
async def test_calls_go_through_the_proxy_of_the_environment_unless_to_localhost(
    provider, client_with, monkeypatch, host, login
):
    monkeypatch.setenv("http_proxy", provider.url.replace("//", "//ann:pass@"))
    monkeypatch.setenv("no_proxy", "")
    await client_with(openai_base_url=provider.url.replace("127.0.0.1", host) + "/v1").complete(call())
    assert provider.arrived[0].headers.get("Proxy-Authorization") == login


async def test_a_proxy_that_is_asked_for_a_tunnel_is_not_shown_the_key(client_with, monkeypatch):
    asked = []

    async def refuse(reader, writer):
        asked.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1") as proxy:
        port = proxy.sockets[0].getsockname()[1]
        monkeypatch.setenv("https_proxy", f"127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(ModelFailed, match="cannot be reached"):
            await client_with(openai_base_url=f"https://127.0.0.2:{port}/v1").complete(call())

    assert asked[0].startswith(b"CONNECT 127.0.0.2:")
    assert KEY.encode() not in b"".join(asked)
