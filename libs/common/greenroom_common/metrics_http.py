"""The metrics in Prometheus's format, for a port of their own."""

import asyncio

from fastapi import FastAPI, Response
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.metrics import set_meter_provider
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.resources import Resource
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from greenroom_common import metrics, web


def metrics_app(service: str) -> FastAPI:
    """Turns recording on for the whole process, so call it once."""
    resource = Resource.create({"service.name": f"greenroom-{service}"})
    set_meter_provider(MeterProvider([PrometheusMetricReader()], resource))
    metrics.start_at_zero()
    app = web.application(openapi_url=None, observed=False)

    @app.get("/metrics")
    async def collect() -> Response:
        await asyncio.gather(*(level.sample() for level in metrics.LEVELS))
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app
