"""The one way in which any service calls a model."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

from cachetools import LRUCache
from opentelemetry.trace import Span, SpanKind, StatusCode

from greenroom_common import metrics, telemetry
from greenroom_common.api.outcomes import Usage
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_common.models.connection import Connection
from greenroom_common.models.deadline import Deadline
from greenroom_common.models.endpoints import Endpoint, endpoint_of
from greenroom_common.models.served_model import ServedModel
from greenroom_common.models.throttle import Sleep, Throttle
from greenroom_common.settings import Settings

MODELS_REMEMBERED = 1024


class ModelClient:
    def __init__(self, settings: Settings, sleep: Sleep = asyncio.sleep) -> None:
        self._settings = settings
        self._sleep = sleep
        defaults = (settings.judge_model, settings.customer_model, settings.embedding_model)
        self._named_by_the_operator = {*settings.models, *settings.prices, *defaults}
        self._connections: dict[Endpoint, Connection] = {}
        self._models: LRUCache[str, ServedModel] = LRUCache(MODELS_REMEMBERED)

    async def complete(self, call: ModelCall) -> Completion:
        with self._observed("chat", call.model) as span:
            model = self._model(call.model)
            async with Deadline(call.model, call.seconds) as deadline:
                completion, reply = await model.complete(call, deadline)
            if span.is_recording():
                span.set_attribute("gen_ai.usage.input_tokens", completion.usage.input_tokens)
                span.set_attribute("gen_ai.usage.output_tokens", completion.usage.output_tokens)
                ending = "length" if completion.cut else "tool_calls" if completion.calls else "stop"
                span.set_attribute("gen_ai.response.finish_reasons", [ending])
                if isinstance(served := reply.get("model"), str):
                    span.set_attribute("gen_ai.response.model", served[:200])
            return completion

    async def embed(self, model: str, texts: Sequence[str], seconds: float) -> tuple[list[list[float]], Usage]:
        """One vector for each text, in their order."""
        with self._observed("embeddings", model) as span:
            served = self._model(model)
            async with Deadline(model, seconds) as deadline:
                vectors, usage = await served.embed(texts, deadline)
            span.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens)
            return vectors, usage

    async def close(self) -> None:
        for model in list(self._models.values()):
            model.throttle.close()
        for connection in self._connections.values():
            await connection.close()

    def _model(self, name: str) -> ServedModel:
        if (model := self._models.get(name)) is None:
            model = self._models[name] = self._served(name, endpoint_of(name, self._settings))
        return model

    def _served(self, name: str, endpoint: Endpoint) -> ServedModel:
        if endpoint not in self._connections:
            self._connections[endpoint] = Connection(endpoint)
        own = self._settings.models.get(name)
        alias, api, concurrency = (own.model, own.api, own.concurrency) if own else (None, "chat", None)
        throttle = Throttle(concurrency, self._sleep)
        return ServedModel(
            endpoint.deployment or alias or name, api, self._connections[endpoint], throttle, self._sleep
        )

    @contextmanager
    def _observed(self, operation: str, model: str) -> Iterator[Span]:
        labels = {"gen_ai.operation.name": operation, "gen_ai.provider.name": "openai", "gen_ai.request.model": model}
        began = perf_counter()
        with telemetry.span(f"{operation} {model}", attributes=labels, kind=SpanKind.CLIENT) as span:
            try:
                yield span
            except BaseException as error:
                labels["error.type"] = error.failure if isinstance(error, ModelFailed) else type(error).__name__
                span.set_attribute("error.type", labels["error.type"])
                span.set_status(StatusCode.ERROR)
                raise
            finally:
                if model not in self._named_by_the_operator:  # a tenant can make up any number of names
                    labels["gen_ai.request.model"] = metrics.OTHER_MODEL
                metrics.MODEL_SECONDS.record(perf_counter() - began, labels)
