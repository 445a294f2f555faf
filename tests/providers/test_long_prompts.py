import pytest
from aiohttp import web

from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.chat_completions import assistant_message
from tests.providers.provider import SCHEMA, TOOL, call, error, say

CONTEXT = 128
LONG = say("user", "bread " * 300)


def like_ollama(arrival):
    """As Ollama 0.24 answers, with a word for a token."""
    if arrival.path == "/api/ps":
        return {"models": [{"name": "m:latest", "context_length": CONTEXT}]}
    sizes = [len(message["content"].split()) for message in arrival.body["messages"]]
    if arrival.path == "/api/chat" and arrival.body["truncate"] is arrival.body["shift"] is False:
        if sum(sizes) > CONTEXT:
            return web.json_response({"error": "the input length exceeds the context length"}, status=400)
        return {"message": {"content": "Hello."}, "done": True, "prompt_eval_count": sum(sizes), "eval_count": 1}
    while sum(sizes) > CONTEXT and len(sizes) > 1:
        del sizes[0]
    usage = {"prompt_tokens": min(sum(sizes), CONTEXT), "completion_tokens": 1}
    return {"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": "Hello."}}], "usage": usage}


@pytest.mark.parametrize(
    "script",
    [
        lambda _: error("Your input is too long.", code="context_length_exceeded"),
        lambda _: error("This model's maximum context length is 8 tokens. You requested 50 output tokens."),
        lambda _: error("the request exceeds the available context size", type="exceed_context_size_error"),
        like_ollama,
        lambda arrival: web.Response(status=404) if arrival.path.startswith("/api") else like_ollama(arrival),
    ],
    ids=["openai", "vllm", "llama.cpp", "ollama", "ollama behind a gateway"],
)
@pytest.mark.parametrize("messages", [[LONG], [LONG, say("assistant", "Yes?"), say("user", "Hi")]], ids=["one", "chat"])
async def test_a_prompt_that_does_not_fit_never_passes_as_whole(provider, client, script, messages):
    provider.script = script
    for _ in range(2):
        with pytest.raises(ModelFailed) as failed:
            await client.complete(call(*messages, max_tokens=50))
        assert failed.value.failure == "context_too_long"


async def test_a_prompt_that_just_fits_ollama_raises_no_alarm(provider, client):
    provider.script = like_ollama
    reply = await client.complete(call(say("user", "bread " * 120), say("assistant", "Yes?"), say("user", "Hi")))
    assert reply.text == "Hello."


async def test_ollama_is_asked_only_once_for_a_short_prompt_and_then_at_its_own_api(provider, client):
    provider.script = like_ollama
    for _ in range(2):
        await client.complete(call(reply_schema=SCHEMA, max_tokens=5, temperature=0))
    assert provider.paths == ["/v1/chat/completions", "/api/ps", "/api/chat"]
    assert (provider.last["format"], provider.last["options"]) == (SCHEMA.schema, {"num_predict": 5, "temperature": 0})


async def test_tools_and_their_results_are_translated_for_ollama(provider, client_with):
    called = {"id": "c1", "function": {"name": "find_order", "arguments": {"number": 7}}}
    provider.script = lambda _: {"message": {"content": "", "thinking": "Look.", "tool_calls": [called]}}
    client = client_with(models={"m": {"base_url": f"{provider.url}/v1", "api": "ollama"}})
    step = assistant_message(await client.complete(call(functions=[TOOL])))
    await client.complete(call(step, {"role": "tool", "tool_call_id": "c1", "content": "Sent."}, functions=[TOOL]))
    assert provider.last["messages"] == [
        {"role": "assistant", "content": "", "thinking": "Look.", "tool_calls": [called]},
        {"role": "tool", "content": "Sent.", "tool_call_id": "c1", "tool_name": "find_order"},
    ]
