import asyncio
import json
from urllib.parse import quote, quote_plus

import pytest
from aiohttp import web

from greenroom_cli.programs.child import free_port
from greenroom_executor.domain.event_stream import EventStream, StreamEvent
from greenroom_executor.domain.redaction import redact, spellings
from tests.external.bots import ANSWER, chunk, events, streamed
from tests.support import Gate, replay

PIECES = ["Grüezi ", " 蛋糕", "\n🥐!"]
PLAIN = events(*({"answer": piece} for piece in PIECES))
COMPATIBLE = events(*(chunk(content=piece) for piece in PIECES))


@pytest.fixture
def error_of(ask, model):
    """What the error says. It is never judged."""

    def detail(endpoint, **settings):
        result = ask(endpoint, replay(), **settings)
        assert (result.outcome, result.reason, model.calls("verdicts")) == ("error", "agent_unavailable", [])
        return result.detail

    return detail


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("reply", {"answer": ANSWER}, ["`reply`", "keys `answer`", "`endpoint.reply`"]),
        ("reply", {"data": [{"answer": ANSWER}]}, ["text at `data[0].answer`"]),
        ("data", {"data": {"answer": ANSWER}}, ["not text", "`data.answer`"]),
        (None, {"answer": ANSWER}, ["not text", "`answer`"]),
    ],
)
def test_a_wrong_reply_path_is_named_beside_those_that_would_work(bot, error_of, path, body, words):
    bot.script = lambda _: body
    detail = error_of(bot.plain(reply=path))
    assert [each for each in words if each not in detail] == []


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        ({"status": 401}, "`endpoint.headers`"),
        ({"status": 404}, "`endpoint.url`"),
        ({"status": 422}, "`endpoint.body`"),
        ({"status": 307, "headers": {"Location": "/chat/"}}, "Set `endpoint.url` to {url}/chat/."),
        ({"text": "<html></html>", "content_type": "text/html"}, "web page"),
    ],
)
def test_a_refusal_says_what_to_change_and_is_not_tried_again(bot, error_of, response, advice):
    bot.script = lambda _: web.Response(**response)
    assert advice.format(url=bot.url) in error_of(bot.plain())
    assert len(bot.calls) == 1


def test_a_url_where_nothing_listens_says_so(bot, error_of):
    assert "`endpoint.url`" in error_of(bot.plain(url=f"http://127.0.0.1:{free_port()}/chat"))


def test_an_endpoint_that_is_not_compatible_is_told_to_give_its_shape(bot, error_of):
    assert "`endpoint.body`" in error_of(bot.compatible())


def test_a_secret_is_not_sent_to_another_origin(bot, error_of, local_team):
    local_team.client.put_secret("TOKEN", "http://127.0.0.1:1", "for-another")
    assert "TOKEN" in error_of(bot.plain(headers={"Authorization": "${TOKEN}"}))
    assert bot.calls == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_stream_reads_the_same_wherever_it_is_split(line_end):
    whole = ": ping\n\nevent: text\ndata: 蛋\ndata:  🥐\n\n: bye\n".replace("\n", line_end).encode()
    for place in range(len(whole)):
        stream = EventStream()
        assert [*stream.feed(whole[:place]), *stream.feed(whole[place:])] == [StreamEvent("text", "蛋\n 🥐")]


@pytest.mark.parametrize(
    ("kind", "content", "content_type"),
    [
        ("plain", PLAIN, "text/event-stream"),
        ("plain", PLAIN, "text/plain"),
        ("compatible", events({"type": "ping"}) + COMPATIBLE + events("[DONE]"), "text/event-stream"),
        ("compatible", COMPATIBLE + b"data: [DONE]\n", "text/event-stream"),
    ],
    ids=["plain", "under another content type", "compatible", "with no blank line after its end"],
)
def test_a_stream_sent_byte_by_byte_gives_the_exact_text(bot, ask, kind, content, content_type):
    bot.script = lambda call: streamed(call, *(bytes([byte]) for byte in content), content_type=content_type)
    assert ask(getattr(bot, kind)(stream=True), replay()).answer == "".join(PIECES)


@pytest.mark.parametrize(
    ("kind", "fields", "content", "hang_up"),
    [
        ("plain", {}, PLAIN, True),
        ("plain", {}, PLAIN[:-5], False),
        ("plain", {}, PLAIN + b"da", False),
        ("plain", {"done": "end"}, PLAIN, False),
        ("compatible", {}, COMPATIBLE, False),
    ],
    ids=["hung up", "inside an event", "inside a field name", "before its marker", "before its finish reason"],
)
def test_a_stream_that_breaks_off_is_never_an_answer(bot, error_of, kind, fields, content, hang_up):
    bot.script = lambda call: streamed(call, content, hang_up=hang_up)
    assert "broke off" in error_of(getattr(bot, kind)(stream=True, **fields))
    assert len(bot.calls) == 1


def test_a_stream_that_reports_an_error_is_never_an_answer(bot, error_of):
    bot.script = lambda call: streamed(call, PLAIN, events({"error": "overloaded"}, "[DONE]"))
    assert "overloaded" in error_of(bot.plain(stream=True))


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_of_20_mb_is_refused(bot, error_of, stream):
    huge = {"answer": "x" * 20_000_000}
    bot.script = lambda call: streamed(call, events(huge)) if stream else huge
    assert "larger than the limit" in error_of(bot.plain(stream=stream))


def test_the_deadline_ends_a_silent_and_a_dripping_reply_and_the_others_finish(bot, local_team):
    async def script(call):
        if call.body["text"] == "silent":
            await Gate().hold()
        if call.body["text"] == "dripping":
            response = await streamed(call)
            while True:
                await response.write(b": still here\n")
                await asyncio.sleep(0.05)

    bot.script = script
    agent = local_team.agent(*map(replay, ["silent", "dripping", "quick"]), endpoint=bot.plain())

    results = local_team.run(agent, settings={"reply_seconds": 2})

    assert [(each.outcome, each.reason) for each in results] == [*[("error", "timeout")] * 2, ("passed", None)]


def test_a_secret_is_hidden_however_it_is_escaped():
    secret = 'ab+/c"d e&f='
    in_json = json.dumps(secret)[1:-1]
    echoes = [
        secret,
        quote(secret),
        quote_plus(secret),
        in_json.replace("/", "\\/"),
        in_json.replace("+", "\\u002B").replace("=", "\\u003d"),
        json.dumps(in_json)[1:-1],
    ]
    assert {redact(f"<{echo}>", spellings([secret])) for echo in echoes} == {"<[secret]>"}
