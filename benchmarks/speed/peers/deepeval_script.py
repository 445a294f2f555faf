"""python deepeval_script.py WORK RESULTS

Fixed evaluation steps save DeepEval a call for each test, and one HTTP client saves it a new one for each call.
"""
# mypy: disable-error-code="import-not-found"

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import uvloop
from deepeval import evaluate
from deepeval.dataset import ConversationalGolden
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import ConversationalGEval, GEval
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase, MultiTurnParams, SingleTurnParams, Turn
from openai import AsyncOpenAI, DefaultAioHttpClient

STEPS = ["Read the requirements in what is expected.", "Give the top score only if the agent meets them all."]


class Evaluation:
    def __init__(self, work: dict[str, Any]) -> None:
        self._work = work
        self._loop = uvloop.new_event_loop()
        asyncio.set_event_loop(self._loop)
        self._http = DefaultAioHttpClient()
        self._agent = AsyncOpenAI(http_client=self._http)

    def outcomes(self) -> list[tuple[str, str]]:
        cases, metric = self._replays() if self._work["kind"] == "replay" else self._simulations()
        evaluated = evaluate(
            cases,
            [metric],
            async_config=AsyncConfig(max_concurrent=self._work["concurrency"]),
            display_config=DisplayConfig(show_indicator=False, print_results=False, inspect_after_run=False),
            cache_config=CacheConfig(write_cache=False, use_cache=False),
        )
        self._loop.run_until_complete(self._http.aclose())
        return [(result.name, "passed" if result.success else "failed") for result in evaluated.test_results]

    def _replays(self) -> tuple[list[Any], Any]:
        slots = asyncio.Semaphore(self._work["concurrency"])

        async def answered(test: dict[str, Any]) -> Any:
            message = test["conversation"][-1]["text"]
            async with slots:
                answer = await self._answer([{"role": "user", "content": message}])
            return LLMTestCase(
                name=test["id"], input=message, actual_output=answer, expected_output=test["expectation"]
            )

        shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.EXPECTED_OUTPUT]
        metric = GEval("Expectation", shown, evaluation_steps=STEPS, model=self._model("g-eval"))
        return self._loop.run_until_complete(asyncio.gather(*map(answered, self._work["tests"]))), metric

    def _simulations(self) -> tuple[list[Any], Any]:
        from deepeval.simulator import ConversationSimulator

        async def reply(input: str, turns: list[Any]) -> Any:
            answer = await self._answer([{"role": turn.role, "content": turn.content} for turn in turns])
            return Turn(role="assistant", content=answer)

        simulator = ConversationSimulator(
            reply,
            stopping_controller=lambda: None,  # the default one makes a further model call after each turn
            simulator_model=self._model("simulator"),
            max_concurrent=self._work["concurrency"],
        )
        goldens = [
            ConversationalGolden(
                name=test["id"],
                scenario=test["goal"],
                user_description=test["customer"],
                expected_outcome=test["criteria"],
            )
            for test in self._work["tests"]
        ]
        shown = [MultiTurnParams.EXPECTED_OUTCOME]
        metric = ConversationalGEval("Criteria", shown, evaluation_steps=STEPS, model=self._model("g-eval"))
        return simulator.simulate(goldens, max_user_simulations=self._work["turns"]), metric

    async def _answer(self, chat: list[Any]) -> Any:
        messages: list[Any] = [{"role": "system", "content": self._work["instructions"]}, *chat]
        completion = await self._agent.chat.completions.create(model=self._work["model"], messages=messages)
        return completion.choices[0].message.content

    def _model(self, name: str) -> Any:
        return OpenAIModel(name, async_http_client=self._http, cost_per_input_token=0, cost_per_output_token=0)


if __name__ == "__main__":
    given, results = map(Path, sys.argv[1:])
    results.write_text(json.dumps(Evaluation(json.loads(given.read_bytes())).outcomes()))
