import asyncio

import pytest

from benchmarks.scripted_model import completion
from greenroom_common.models.adapting import OPENING, REASONING_TOKENS
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.chat_completions import assistant_message
from tests.providers.provider import SCHEMA, TOOL, call, error, say, unsupported, until
from tests.support import replay

CROWDED = (
    "This model's maximum context length is 4096 tokens. However, you requested 5060 tokens "
    "(4036 in the messages, 1024 in the completion)."
)
USE_RESPONSES = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
CALLED = [{"id": "c1", "type": "function", "function": {"name": "find_order", "arguments": "{}"}}]
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Sent."}


def refusing(*parameters):
    return lambda arrival: next((unsupported(name) for name in parameters if name in arrival.body), None)


async def test_refused_parameters_are_adapted_to_and_remembered_for_that_model_alone(provider, client):
    provider.script = refusing("temperature", "max_tokens")
    for _ in range(2):
        await client.complete(call(temperature=0, max_tokens=50))
    assert len(provider.arrived) == 4
    assert provider.last.keys() == {"model", "messages", "max_completion_tokens"}
    provider.script = refusing()
    await client.complete(call(model="other", temperature=0, max_tokens=50))
    assert (provider.last["temperature"], provider.last["max_tokens"]) == (0, 50)


async def test_64_calls_that_meet_the_same_refusals_at_once_all_succeed(provider, client):
    async def together(arrival):
        await until(lambda: len(provider.arrived) >= 64)
        return refusing("temperature", "max_tokens", "response_format")(arrival)

    provider.script = together
    asked = call(temperature=0, max_tokens=50, reply_schema=SCHEMA)
    assert {each.text for each in await asyncio.gather(*(client.complete(asked) for _ in range(64)))} == {"Hello."}


async def test_a_refused_schema_goes_into_the_prompt_with_json_mode_and_then_without(provider, client):
    provider.script = refusing("response_format")
    for _ in range(2):
        await client.complete(call(reply_schema=SCHEMA))
    formats = [each.body.get("response_format", {}).get("type") for each in provider.arrived]
    assert formats == ["json_schema", "json_object", None, None]
    system = provider.last["messages"][0]["content"]
    assert system.startswith("Be kind.")
    assert '"verdict"' in system


def test_a_judge_without_schemas_is_read_as_strictly_as_before(local_team):
    def chatty(asked):
        return unsupported("response_format") if "response_format" in asked.body else "Looks good to me!"

    local_team.model.script = chatty
    result = local_team.preview(local_team.agent(), replay())
    assert (result.outcome, result.reason) == ("not_assessable", "judge_failed")
    assert "could not be read" in result.detail


@pytest.mark.parametrize(
    "refusal", [lambda: error("temperature must be in [0, 1]"), lambda: unsupported("temperature")]
)
async def test_a_refusal_that_nothing_cures_ends_the_call_and_teaches_nothing(provider, client, refusal):
    provider.script = lambda _: refusal()
    with pytest.raises(ModelFailed, match="temperature"):
        await client.complete(call(temperature=1.5))
    provider.script = refusing()
    await client.complete(call(temperature=0))
    assert provider.last["temperature"] == 0


@pytest.mark.parametrize("status", [400, 500])
async def test_a_template_that_wants_no_system_role_and_alternating_turns_gets_every_word(provider, client, status):
    def template(arrival):
        roles = [message["role"] for message in arrival.body["messages"]]
        if "system" in roles:
            return error("System role not supported", status)
        return None if roles == ["user", "assistant", "user"] else error("Conversation roles must alternate", status)

    provider.script = template
    await client.complete(call(say("system", "A"), say("assistant", "B"), say("user", "C"), say("user", "D")))
    assert provider.last["messages"] == [say("user", "A"), say("assistant", "B"), say("user", "C\n\nD")]
    await client.complete(call(say("assistant", "B"), say("user", "C")))
    assert provider.last["messages"][0] == say("user", OPENING)


async def test_a_token_limit_that_overflows_the_context_is_left_out_of_calls_that_large(provider, client):
    provider.script = lambda arrival: error(CROWDED) if arrival.body.get("max_tokens", 0) > 1000 else None
    for limit in (1024, 1024, 100):
        await client.complete(call(max_tokens=limit))
    assert [each.body.get("max_tokens") for each in provider.arrived] == [1024, None, None, 100]


@pytest.mark.parametrize(
    "thinking",
    [
        lambda: completion("<think>Well", "length"),
        lambda: completion(None, "length", reasoning_content="Well"),
        lambda: {
            "choices": [{"message": {"content": ""}, "finish_reason": "length"}],
            "usage": {"completion_tokens_details": {"reasoning_tokens": 50}},
        },
        lambda: error("Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
async def test_a_model_that_shows_it_reasons_gets_room_for_it(provider, client, thinking):
    provider.script = lambda arrival: thinking() if arrival.body["max_tokens"] == 50 else None
    for _ in range(2):
        assert (await client.complete(call(max_tokens=50))).text == "Hello."
    assert [each.body["max_tokens"] - 50 for each in provider.arrived] == [0, REASONING_TOKENS, REASONING_TOKENS]


async def test_reasoning_that_never_ends_is_reported_as_cut_with_both_tries_counted(provider, client):
    provider.script = lambda _: completion("<think>Well", "length")
    reply = await client.complete(call(max_tokens=50))
    assert (reply.cut, reply.usage.calls) == (True, 2)


async def test_carried_fields_go_back_until_the_provider_refuses_them(provider, client):
    provider.script = lambda _: completion(None, tool_calls=CALLED, reasoning_content="Look it up.")
    step = assistant_message(await client.complete(call(functions=[TOOL])))
    provider.script = lambda arrival: unsupported("reasoning_content") if "Look it" in str(arrival.body) else None
    await client.complete(call(say("user", "Hi"), step, RESULT))
    assert ["reasoning_content" in each.body["messages"][1] for each in provider.arrived[1:]] == [True, False]


async def test_a_model_that_needs_the_responses_api_calls_tools_there_and_gets_its_reasoning_back(
    provider, client_with
):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    called = {"type": "function_call", "call_id": "c1", "name": "find_order", "arguments": "{}"}
    answer = {"type": "message", "content": [{"type": "output_text", "text": "It was sent."}]}

    def responses_only(arrival):
        if arrival.path != "/v1/responses":
            return error(USE_RESPONSES)
        output = [thought, called] if len(arrival.body["input"]) == 1 else [answer]
        return {"output": output, "error": None, "usage": {"input_tokens": 7, "output_tokens": 3}}

    provider.script = responses_only
    step = assistant_message(await client_with().complete(call(say("user", "Hi"), functions=[TOOL])))
    # Another process, which has learnt nothing yet, takes the case over.
    reply = await client_with().complete(call(say("user", "Hi"), step, RESULT, functions=[TOOL], reply_schema=SCHEMA))
    assert (reply.text, reply.usage.input_tokens) == ("It was sent.", 7)
    assert "sealed" not in str(provider.arrived[-2].body)
    output = {"type": "function_call_output", "call_id": "c1", "output": "Sent."}
    assert provider.last["input"] == [say("user", "Hi"), thought, called, output]
    assert provider.last["tools"] == [{"type": "function", "strict": False, **TOOL}]
    assert (provider.last["store"], provider.last["text"]["format"]["schema"]) == (False, SCHEMA.schema)


async def test_an_azure_deployment_that_needs_the_responses_api_is_named_in_the_body(provider, client_with):
    refusal = "The chatCompletion operation does not work with the specified model."
    provider.script = lambda arrival: {"output": []} if "input" in arrival.body else error(refusal)
    await client_with(openai_base_url=f"{provider.url}/openai/deployments/d?api-version=1").complete(call())
    assert (provider.paths[-1], provider.last["model"]) == ("/openai/v1/responses", "d")
