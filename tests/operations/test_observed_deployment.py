import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.operations.observed import NAMES, Collector, Deployment, attributes, forwarding
from tests.support import eventually, loopback_server, replay

TELLTALE = "Wombat7Tangerine"
FOLDER = Path(__file__).parents[2] / "deploy" / "observability"


@pytest.fixture(scope="module")
def seen(tmp_path_factory, mongo_url, kafka_url, models):
    """One run, accepted while Kafka was away and finished once it was there."""
    collector = Collector()
    with loopback_server(collector.app()) as url:
        deployment = Deployment(tmp_path_factory.mktemp("observed"), mongo_url, models.url, url)
        with deployment.running(), deployment.stack.team(models.new(priced=True)) as team:
            agent = team.agent(replay(f"Is {TELLTALE} open?", f"Says that {TELLTALE} is open."))
            team.http.get(f"/agents/{agent}/tests", params={"q": TELLTALE})
            run = team.start(agent)
            without_kafka = SimpleNamespace(
                probes={deployment.status(name, path) for name in NAMES for path in ("/healthz", "/readyz")},
                finished=team.client.run(run).counts.total,
                kafka=eventually(
                    lambda: deployment.values("judge", "greenroom_dependency_reachable", dependency="kafka")
                ),
            )
            with forwarding(deployment.bootstrap_port, kafka_url):
                results = team.finish(run)
                yield SimpleNamespace(
                    deployment=deployment,
                    collector=collector,
                    team=team,
                    agent=agent,
                    results=results,
                    without_kafka=without_kafka,
                )


def test_services_that_start_without_kafka_serve_and_join_it_later(seen):
    assert vars(seen.without_kafka) == {"probes": {200}, "finished": 0, "kafka": [0]}
    assert [result.outcome for result in seen.results] == ["passed"]


def test_one_trace_leads_from_the_request_to_the_model_calls_and_the_verdict(seen):
    spans = seen.collector.spans
    verdict = eventually(lambda: next((span for _, span in spans if span.name == "case finished"), None))
    chat = f"chat {seen.team.model.name}"
    expected = {
        ("greenroom-gateway", "POST /v1/agents/{agent_id}/runs"),
        ("greenroom-executor", "executor case"),
        ("greenroom-executor", chat),
        ("greenroom-judge", "judge case"),
        ("greenroom-judge", chat),
    }

    def trace():
        return [(service, span) for service, span in spans if span.trace_id == verdict.trace_id]

    eventually(lambda: expected <= {(service, span.name) for service, span in trace()})
    eventually(lambda: {span.parent_span_id for _, span in trace()} - {span.span_id for _, span in trace()} == {b""})
    call = attributes(next(span for _, span in trace() if span.name == chat))
    assert {"gen_ai.operation.name", "gen_ai.request.model", "gen_ai.usage.input_tokens"} <= call.keys()
    assert attributes(verdict)["gen_ai.evaluation.score.label"] == "passed"


def test_traces_metrics_and_logs_hold_no_customer_text(seen):
    eventually(lambda: b"url.query" in seen.collector.raw and b"judge case" in seen.collector.raw)
    lines = [json.loads(line) for log in seen.deployment.folder.glob("*.log") for line in log.read_text().splitlines()]
    samples = repr(seen.deployment.samples())

    assert lines
    assert TELLTALE not in repr([seen.collector.raw, lines, samples])
    assert seen.team.id not in samples and seen.agent not in samples


def test_outcomes_and_spend_are_counted(seen):
    values = seen.deployment.values

    assert values("orchestrator", "greenroom_cases_total", outcome="passed") == [1]
    assert values("executor", "greenroom_spend_total", purpose="agent") == [0.1]
    assert values("executor", "greenroom_jobs_waiting", service="executor") == [0]


def test_every_metric_that_an_alert_or_a_panel_names_is_exported_with_its_labels(seen):
    rules = yaml.safe_load((FOLDER / "alerts.yaml").read_text())["groups"][0]["rules"]
    panels = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
    queries = [each["expr"] for each in [*rules, *(target for panel in panels for target in panel["targets"])]]
    eventually(lambda: seen.deployment.values("judge", "greenroom_consumer_lag"))
    exported = {}
    for sample in seen.deployment.samples():
        exported.setdefault(sample.name, {"error_type"}).update(sample.labels)  # only a failure has that label

    for query in queries:
        names = re.findall(r"\b(?:greenroom|http_server|gen_ai_client|target)_\w+", query)
        labels = re.findall(r"(\w+)[=!]~?\"", query) + re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        assert names and set(names) <= exported.keys(), query
        assert set(labels) <= exported[names[0]], query


def test_metrics_are_not_served_on_a_services_own_port(seen):
    assert {seen.deployment.status(name, "/metrics") for name in NAMES} == {404}


def test_a_draining_service_is_alive_but_not_ready_and_finishes_its_call(seen):
    """The last here, because it stops the executor."""
    deployment, gate = seen.deployment, seen.team.model.hold()
    run = seen.team.start(seen.agent)
    gate.wait_for(1)

    deployment.children["executor"].terminate()

    eventually(lambda: deployment.status("executor", "/readyz") == 503)
    eventually(lambda: deployment.status("executor", "/healthz") == 200)
    assert deployment.values("executor", "greenroom_jobs_running") == [1]
    gate.open()
    assert [result.outcome for result in seen.team.finish(run)] == ["passed"]
