"""Traces. They cost nothing until an OTLP endpoint is set, and never hold a customer's text."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from opentelemetry import propagate, trace
from opentelemetry.util.types import AttributeValue
lazy from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
lazy from opentelemetry.sdk.resources import Resource
lazy from opentelemetry.sdk.trace import Span, SpanProcessor, TracerProvider
lazy from opentelemetry.sdk.trace.export import BatchSpanProcessor

_tracer = trace.get_tracer("greenroom")
_UNRECORDED = nullcontext(trace.INVALID_SPAN)


def export_traces(service: str) -> None:
    if not {"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"} & os.environ.keys():
        return

    class Provider(TracerProvider):
        def get_tracer(self, instrumenting_module_name: str, *args: Any, **kwargs: Any) -> trace.Tracer:
            if instrumenting_module_name.startswith("mcp"):  # its spans quote a server's errors, and so any echo
                return trace.NoOpTracer()
            return super().get_tracer(instrumenting_module_name, *args, **kwargs)

    class WithoutQueries(SpanProcessor):
        def on_start(self, span: Span, parent_context: object = None) -> None:
            if "url.query" in (span.attributes or ()):  # a search may be for a customer's words
                span.set_attribute("url.query", "REDACTED")

    provider = Provider(resource=Resource.create({"service.name": f"greenroom-{service}"}))
    provider.add_span_processor(WithoutQueries())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def current_trace() -> str | None:
    carrier: dict[str, str] = {}
    propagate.inject(carrier)
    return carrier.get("traceparent")


def span(
    name: str,
    parent: str | None = None,
    attributes: Mapping[str, AttributeValue] | None = None,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> AbstractContextManager[trace.Span]:
    """A span under `parent`, or else under the current one. Outside any trace it records nothing."""
    if parent is None and not trace.get_current_span().is_recording():
        return _UNRECORDED
    context = propagate.extract({"traceparent": parent}) if parent else None
    # An exception's message may quote a provider's reply, and that may quote a customer.
    return _tracer.start_as_current_span(
        name, context, kind, attributes, record_exception=False, set_status_on_exception=False
    )
