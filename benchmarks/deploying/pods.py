"""Runs a rendered overlay's pods as plain processes, with the command and settings that the manifests give them."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import yaml

from greenroom_cli.programs.child import Child, child, free_ports
from greenroom_cli.stack.services import SERVICES

Manifest = dict[str, Any]
Secrets = Mapping[str, Mapping[str, str]]

DEPLOYED = (*SERVICES, "console")


class Pods:
    def __init__(self, rendered: str, folder: Path, secrets: Secrets, kafka_url: str, **added: str) -> None:
        """`added` holds settings that an operator would add to the overlay."""
        self._manifests = {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(rendered)}
        self._folder, self._secrets, self._added = folder, secrets, added
        free = iter(free_ports(2 * len(DEPLOYED)))
        self._ports = {name: {"http": next(free), "metrics": next(free)} for name in DEPLOYED}
        self.urls = {name: f"http://127.0.0.1:{ports['http']}" for name, ports in self._ports.items()}
        self._stand_ins = {"GREENROOM_KAFKA_URL": kafka_url, "GREENROOM_KAFKA_REPLICAS": "1"}  # there is one broker
        self.root = folder / "root"
        """The pods' working, home and temporary folder."""
        self.root.mkdir(parents=True)
        self.processes: dict[str, Child] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._started("Job", "prepare") as job:
            job.wait_for_success()
        with self.serving(*DEPLOYED):
            yield

    @contextmanager
    def serving(self, *names: str) -> Iterator[None]:
        with ExitStack() as stack:
            self.processes = {name: stack.enter_context(self._started("Deployment", name)) for name in names}
            for name, process in self.processes.items():
                container = self._pod("Deployment", name)["containers"][0]
                for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                    process.wait_until(partial(self.get, name, **container[probe]["httpGet"]), 400)
            try:
                yield
            finally:
                for process in self.processes.values():
                    process.terminate()

    def get(self, name: str, path: str, port: str) -> str | None:
        connection = HTTPConnection("127.0.0.1", self._ports[name][port], timeout=5)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.read().decode() if reply.status == 200 else None
        except OSError:
            return None
        finally:
            connection.close()

    def settings(self, name: str) -> dict[str, str]:
        """What the manifests give a service."""
        return self._given(self._pod("Deployment", name)["containers"][0])

    def _pod(self, kind: str, name: str) -> Manifest:
        pod: Manifest = self._manifests[kind, f"greenroom-{name}"]["spec"]["template"]["spec"]
        return pod

    def _started(self, kind: str, name: str) -> AbstractContextManager[Child]:
        pod = self._pod(kind, name)
        (container,) = pod["containers"]
        local = {str(port["containerPort"]): self._ports[name][port["name"]] for port in container.get("ports", [])}
        program, *arguments = container["command"] + container["args"]
        command = [str(Path(sys.executable).with_name(program))]
        for argument in arguments:
            option, _, value = argument.partition("=")
            command.append(f"{option}={local[value]}" if value in local else argument.replace("0.0.0.0", "127.0.0.1"))
        files = self._mounted(pod)
        environment = {
            **{variable: "" for variable in os.environ if variable.startswith(("GREENROOM_", "OPENAI_", "OTEL_"))},
            **{key: self._stand_ins.get(key, files.get(value, value)) for key, value in self._given(container).items()},
            **self._added,
            "GREENROOM_SERVICE_URLS": json.dumps({service: self.urls[service] for service in SERVICES}),
            "HOME": str(self.root),
            "TMPDIR": str(self.root),
        }
        return child(command, self._folder / f"{name}.log", environment, cwd=self.root)

    def _given(self, container: Manifest) -> dict[str, str]:
        given: dict[str, str] = {}
        for source in container["envFrom"]:
            if "secretRef" in source:
                given |= self._secrets[source["secretRef"]["name"]]
            else:
                given |= self._manifests["ConfigMap", source["configMapRef"]["name"]].get("data", {})
        for variable in container["env"]:
            held = variable.get("valueFrom", {}).get("secretKeyRef")
            if held and held.get("optional") and held["key"] not in self._secrets[held["name"]]:
                continue
            given[variable["name"]] = self._secrets[held["name"]][held["key"]] if held else variable["value"]
        return given

    def _mounted(self, pod: Manifest) -> dict[str, str]:
        """Writes the files of secret volumes, and returns where each one's path in the pod is here."""
        mounts = {mount["name"]: mount["mountPath"] for mount in pod["containers"][0]["volumeMounts"]}
        files = {}
        for volume in pod["volumes"]:
            for item in volume.get("secret", {}).get("items", []):
                file = self._folder / f"{volume['name']}-{item['path']}"
                if not file.exists():
                    file.write_text(self._secrets[volume["secret"]["secretName"]][item["key"]])
                files[f"{mounts[volume['name']]}/{item['path']}"] = str(file)
        return files
