"""A deployment with traces and metrics on, which starts before it can reach Kafka."""

import asyncio
import json
import secrets
import socket
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx2
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from greenroom_cli.programs.child import child, free_ports
from tests import stacks

NAMES = ("gateway", "catalog", "orchestrator", "executor", "judge")


class Collector:
    def __init__(self):
        self.raw, self.spans = b"", []

    def app(self):
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/v1/traces", self._receive)])
        return app

    async def _receive(self, request):
        self.raw += (body := await request.read())
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = attributes(resource.resource)["service.name"]
            self.spans += [(service, span) for scope in resource.scope_spans for span in scope.spans]
        return web.Response()


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


@contextmanager
def forwarding(port, address):
    """Makes a bootstrap address answer, by passing its connections on to the real one."""

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(*address.split(",")[0].rsplit(":", 1))
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async def serve():
        server = await asyncio.start_server(connect, sock=listener)
        await asyncio.to_thread(stop.wait)
        server.close()

    listener, stop = socket.create_server(("127.0.0.1", port)), threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Deployment:
    def __init__(self, folder, mongo_url, model_url, collector_url):
        self.bootstrap_port, *ports = free_ports(2 * len(NAMES) + 1)
        self.folder, self.children = folder, {}
        self.ports = dict(zip(NAMES, ports[::2], strict=True))
        self.metrics_ports = dict(zip(NAMES, ports[1::2], strict=True))
        shared = stacks.variables(mongo_url, model_url, kafka_url=f"127.0.0.1:{self.bootstrap_port}")
        self.stack = stacks.Stack(f"http://127.0.0.1:{self.ports['gateway']}", stacks.settings_from(shared))
        self.environment = shared | {
            "GREENROOM_INTERNAL_KEY": secrets.token_urlsafe(32),
            "GREENROOM_SERVICE_URLS": json.dumps({name: f"http://127.0.0.1:{n}" for name, n in self.ports.items()}),
            "GREENROOM_DRAIN_SECONDS": "60",
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector_url,
            "OTEL_BSP_SCHEDULE_DELAY": "100",
        }

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            for name in NAMES:
                ports = [f"--port={self.ports[name]}", f"--metrics-port={self.metrics_ports[name]}"]
                command = [sys.executable, "-m", "greenroom_cli", "service", name, *ports]
                self.children[name] = stack.enter_context(child(command, self.folder / f"{name}.log", self.environment))
            for name, process in self.children.items():
                process.wait_until(lambda name=name: self.status(name, "/readyz") == 200, 120)
            try:
                yield self
            finally:
                for process in self.children.values():
                    process.terminate()

    def status(self, name, path):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{self.ports[name]}{path}", trust_env=False, verify=False).status_code

    def samples(self, *names):
        urls = (f"http://127.0.0.1:{self.metrics_ports[name]}/metrics" for name in names or NAMES)
        pages = (httpx2.get(url, trust_env=False, verify=False, timeout=30).text for url in urls)
        return [each for page in pages for family in text_string_to_metric_families(page) for each in family.samples]

    def values(self, service, metric, /, **labels):
        return [
            each.value
            for each in self.samples(service)
            if each.name == metric and labels.items() <= each.labels.items()
        ]
