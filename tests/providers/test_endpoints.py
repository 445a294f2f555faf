import asyncio
import gzip
import json
import resource
import ssl
import tracemalloc
from datetime import UTC, datetime

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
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


async def test_no_secret_of_the_base_url_shows_in_an_error(provider, client_with):
    def echo(arrival):
        sent = arrival.request
        return error(f"401 {sent.raw_path} {sent.query['sig']} {sent.headers['Authorization']} p@ss", 401)

    provider.script = echo
    url = provider.url.replace("//", "//ann:p%40ss@") + "/v1?sig=top%2Bsecret%2F%3D&v=1&api-version=2024"
    with pytest.raises(ModelFailed) as failed:
        await client_with(openai_base_url=url).complete(call())
    assert failed.value.detail.endswith("401 /v1/chat/completions?sig=…&v=…&api-version=2024 … Basic … …")


async def test_blanks_around_the_base_url_are_dropped(provider, client_with):
    await client_with(openai_base_url=f" {provider.url}/v1/ ").complete(call())
    assert provider.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SSL_CERT_FILE", f"{__file__}.missing"),
        ("SSL_CERT_FILE", __file__),
        ("OPENAI_ORG_ID", "a\nb"),
        ("OPENAI_PROJECT_ID", "a\rb"),
        ("OPENAI_CUSTOM_HEADERS", "X-Token: a\x01b"),
    ],
    ids=["missing", "not PEM", "organisation", "project", "custom"],
)
async def test_a_variable_that_cannot_be_used_is_named(provider, client_with, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ModelFailed, match=variable):
        await client_with(openai_base_url=provider.url.replace("http:", "https:")).complete(call())


def self_signed(host):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={host}")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)


@pytest.mark.parametrize(("trusted", "cause"), [(False, "self.signed"), (True, "mismatch")])
async def test_a_bad_certificate_is_named_and_not_tried_again(
    client_with, pauses, monkeypatch, tmp_path, trusted, cause
):
    served, context = tmp_path / "served.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    served.write_bytes(self_signed("elsewhere.test"))
    context.load_cert_chain(served)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(served))
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", ssl=context) as server:
        client = client_with(openai_base_url=f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
        with pytest.raises(ModelFailed, match=f"{cause}.*SSL_CERT_FILE"):
            await client.complete(call())
    assert pauses.asked == []


def gzipped(packed, status=200):
    return web.Response(body=packed, status=status, headers={"Content-Encoding": "gzip"})


async def test_a_reply_or_error_that_is_compressed_unasked_is_read(provider, client):
    provider.script = lambda _: gzipped(gzip.compress(b'{"choices": [{"message": {"content": "Packed."}}]}'))
    assert (await client.complete(call())).text == "Packed."
    provider.script = lambda _: gzipped(gzip.compress(error("No.", code="insufficient_quota").body), 429)
    with pytest.raises(ModelFailed) as failed:
        await client.complete(call())
    assert failed.value.failure == "credits_exhausted"


async def test_a_compressed_reply_is_unpacked_no_further_than_the_size_limit(provider, client):
    packed = gzip.compress(bytes(150_000_000))
    provider.script = lambda _: gzipped(packed)
    tracemalloc.start()
    try:
        with pytest.raises(ModelFailed, match="over the limit"):
            await client.complete(call())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 60_000_000
