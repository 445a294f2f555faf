"""The deployment files agree with the code. `python -m benchmarks.deployment` renders and runs them."""

import re
from pathlib import Path

import pytest
import yaml
from fastapi import FastAPI

from greenroom_cli.arguments import parser
from greenroom_cli.commands.service import require_keys
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.services import SERVICES
from greenroom_common.health import Health
from greenroom_common.settings import Settings

ROOT = Path(__file__).parents[2]
K8S = ROOT / "deploy" / "k8s"
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
OURS = {name.removeprefix("greenroom-"): each for name, each in COMPOSE.items() if "greenroom" in each["image"]}


def manifest(name):
    return next(yaml.safe_load_all((K8S / "base" / f"{name}.yaml").read_text()))


def pod(name):
    return manifest(name)["spec"]["template"]["spec"]


def container(name):
    return pod(name)["containers"][0]


def secrets_in_kubernetes(name):
    """Those that it cannot start without."""
    labels = manifest(name)["metadata"].get("labels", {})
    parts = [name, *(patch["path"].removesuffix(".yaml") for patch in patches("base") if selects(patch, labels))]
    variables = [variable for part in parts for variable in container(part).get("env", [])]
    return {each["name"] for each in variables if not each["valueFrom"]["secretKeyRef"].get("optional")}


def kustomization(folder):
    return yaml.safe_load((K8S / folder / "kustomization.yaml").read_text())


def patches(folder):
    return kustomization(folder)["patches"]


def selects(patch, labels):
    if "labelSelector" not in patch["target"]:
        return True
    label, excluded = patch["target"]["labelSelector"].split("!=")
    return labels.get(label) != excluded


def policies(path):
    documents = yaml.safe_load_all((K8S / path).read_text())
    return {each["metadata"]["name"]: each["spec"] for each in documents if each["kind"] == "NetworkPolicy"}


def matches(selector, name):
    labels = {"app.kubernetes.io/name": "greenroom", "app.kubernetes.io/component": name}
    return selector["matchLabels"].items() <= labels.items() and all(
        (labels[each["key"]] in each["values"]) == (each["operator"] == "In")
        for each in selector.get("matchExpressions", [])
    )


def admits(policy, name):
    sources = [source for rule in policy.get("ingress", []) for source in rule["from"]]
    return any(matches(source["podSelector"], name) for source in sources if "podSelector" in source)


def test_every_variable_is_a_setting():
    files = [ROOT / "docker-compose.yml", ROOT / "Dockerfile", *K8S.rglob("*.yaml")]
    texts = [re.sub(r"#.*", "", file.read_text()) for file in files]
    named = {name.lower() for text in texts for name in re.findall(r"GREENROOM_(\w+)", text)}
    assert "kafka_tls" in named
    assert named <= set(Settings.model_fields) - {"local_key"}


def test_compose_passes_on_every_setting_but_those_of_its_own_layout():
    passed = {name.removeprefix("GREENROOM_").lower() for each in OURS.values() for name in each["environment"]}
    dropped = {name for name in Settings.model_fields if name not in passed and not name.startswith("kafka_")}
    assert dropped == {"data_dir", "local_key", "namespace", "service_urls"}


@pytest.mark.parametrize("name", [*SERVICES, "console", "prepare"])
def test_a_command_parses_and_is_the_same_in_compose(name):
    arguments = container(name)["args"]
    parser().parse_args(arguments)
    assert arguments[1] == name
    assert OURS[name]["command"] == arguments


@pytest.mark.parametrize("name", [*SERVICES, "console"])
def test_a_service_is_given_the_keys_that_it_needs_and_no_others(name):
    def start_with(variables):
        values = {variable.removeprefix("GREENROOM_").lower(): variable * 3 for variable in variables}
        require_keys(name, Settings(kafka_url="kafka:9092", **{"mongo_url": None, **values}))

    given = secrets_in_kubernetes(name)
    start_with(given)
    for variable in given:
        with pytest.raises(UsageError, match=variable):
            start_with(given - {variable})
    in_compose = {each for each in OURS[name]["environment"] if re.fullmatch("GREENROOM_.*(KEYS?|MONGO_URL)", each)}
    assert in_compose == given


def test_only_the_services_that_call_models_hold_their_keys():
    callers = {"executor", "judge", "forecaster"}
    assert {name for name in SERVICES if "greenroom-models" in str(container(name)["envFrom"])} == callers
    assert {name for name in OURS if "OPENAI_API_KEY" in OURS[name]["environment"]} == callers


def test_a_stopping_service_has_time_to_drain():
    drain = int(re.search(r"DRAIN_SECONDS=(\d+)", (K8S / "base" / "kustomization.yaml").read_text())[1])
    pause = container("every-service")["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert pod("every-service")["terminationGracePeriodSeconds"] > pause + drain
    for name in SERVICES:
        assert int(OURS[name]["stop_grace_period"][:-1]) > int(OURS[name]["environment"]["GREENROOM_DRAIN_SECONDS"])


def test_every_probe_asks_for_a_route_on_the_port_that_is_served():
    routes = {route.path for route in Health(None, None).add_probes(FastAPI()).routes}
    shared = container("every-service")
    ports = {port["name"]: port["containerPort"] for port in shared["ports"] + container("every-backend")["ports"]}
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert shared[probe]["httpGet"]["path"] in routes
        assert shared[probe]["httpGet"]["port"] == "http"
    for name in SERVICES:
        assert {f"--port={ports['http']}", f"--metrics-port={ports['metrics']}"} <= set(container(name)["args"])
    assert container("console")["args"][-1] == f"--port={ports['http']}"


def test_the_console_shares_no_settings_or_credentials():
    assert container("console")["envFrom"] == [{"configMapRef": {"name": "greenroom-console"}}]
    labels = manifest("console")["metadata"]["labels"]
    assert not any(selects(patch, labels) for patch in patches("overlays/production"))
    assert not OURS["console"]["environment"].keys() & OURS["prepare"]["environment"].keys()


def test_the_console_is_admitted_by_the_gateway_alone():
    base = policies("base/network-policies.yaml")
    admitting = [policy["podSelector"] for policy in base.values() if admits(policy, "console")]
    assert {name for name in SERVICES if any(matches(each, name) for each in admitting)} == {"gateway"}
    for store in ("kafka", "mongo"):
        policy = policies(f"overlays/trial/{store}.yaml")[store]
        assert {name for name in OURS if not admits(policy, name)} == {"console"}
        assert not set(COMPOSE[store]["networks"]) & set(OURS["console"]["networks"])


def test_the_console_is_reached_through_the_ingress_and_has_a_spare_in_production():
    policy = policies("base/network-policies.yaml")["greenroom-console"]
    assert matches(policy["podSelector"], "console")
    ingress = {"namespaceSelector": {"matchLabels": {"greenroom-api": "allowed"}}}
    assert policy["ingress"] == [{"from": [ingress], "ports": [{"port": 8080}]}]
    assert {"name": "greenroom-console", "count": 2} in kustomization("overlays/production")["replicas"]


def test_compose_publishes_on_loopback_only_and_has_no_default_password():
    assert all(port.startswith("127.0.0.1:") for each in COMPOSE.values() for port in each.get("ports", []))
    for each in COMPOSE.values():
        for variable, value in each.get("environment", {}).items():
            if re.search("KEYS?$|PASSWORD|MONGO_URL", variable) and value is not None:
                assert re.search(r"\$\{\w+:\?", value), variable
