"""A Kubernetes API server, and a Kafka that admits clients only by TLS and SCRAM. Both stay on loopback."""

import ipaddress
import json
import secrets
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from greenroom_cli.programs.child import child, free_ports
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.kafka import VERSION
from greenroom_cli.programs.maven import classpath, java
from greenroom_common import clock

START_SECONDS = 240

BROKER = """\
process.roles=broker,controller
node.id=1
log.dirs=data
listeners=SASL_SSL://127.0.0.1:{port},PLAINTEXT://127.0.0.1:{own},CONTROLLER://127.0.0.1:{controller}
inter.broker.listener.name=PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller}
listener.security.protocol.map=SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=broker.pem
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=2
offsets.topic.replication.factor=1
"""


def self_signed(folder: Path) -> tuple[Path, Path]:
    """A key and its certificate for 127.0.0.1."""
    key, now = rsa.generate_private_key(65537, 2048), clock.now()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "127.0.0.1")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, key_file, certificate_file = serialization.Encoding.PEM, folder / "tls.key", folder / "tls.crt"
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    certificate_file.write_bytes(certificate.public_bytes(pem))
    return key_file, certificate_file


@contextmanager
def api_server(folder: Path) -> Iterator[list[str]]:
    """Yields the kubectl command that reaches it and no other cluster."""
    folder.mkdir()
    port, client_port, peer_port = free_ports(3)
    (key, certificate), token = self_signed(folder), secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},checker,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
    config = {
        "clusters": [{"name": "own", "cluster": cluster}],
        "users": [{"name": "own", "user": {"token": token}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    kubectl = [str(locate("kubectl", ["kubernetes-client"])), f"--kubeconfig={folder}/kubeconfig"]
    kubectl.append(f"--cache-dir={folder}/cache")
    store = f"http://127.0.0.1:{client_port}"
    etcd = [
        str(locate("etcd", ["etcd"])),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
    ]
    server = [
        str(locate("kube-apiserver", ["kubernetes-server"])),
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=RBAC",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        f"--service-account-issuer=https://127.0.0.1:{port}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
    ]
    ask = [*kubectl, "get", "--raw=/readyz"]
    with child(etcd, folder / "etcd.log"), child(server, folder / "server.log") as running:
        running.wait_until(lambda: subprocess.run(ask, capture_output=True).returncode == 0, START_SECONDS)
        yield kubectl


@contextmanager
def guarded_kafka(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields the bootstrap address, and the contents of the `greenroom-kafka` secret."""
    folder.mkdir()
    port, own, controller = free_ports(3)
    (key, certificate), password = self_signed(folder), secrets.token_hex(16)
    (folder / "broker.pem").write_text(key.read_text() + certificate.read_text())
    (folder / "server.properties").write_text(BROKER.format(port=port, own=own, controller=controller))
    jars = classpath(f"kafka-{VERSION}", (f"org.apache.kafka:kafka_2.13:{VERSION}", "org.slf4j:slf4j-simple:1.7.36"))
    jvm = [str(java()), "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jars]
    formatting = ["kafka.tools.StorageTool", "format", "--config=server.properties"]
    formatting += [f"--cluster-id={uuid.uuid4().hex[:21]}A", "--add-scram"]
    formatting.append(f"SCRAM-SHA-512=[name=greenroom,password={password}]")
    with child([*jvm, *formatting], folder / "format.log", cwd=folder) as formatter:
        formatter.wait_for_success()
    with child([*jvm, "kafka.Kafka", "server.properties"], folder / "kafka.log", cwd=folder) as broker:
        broker.wait_until(lambda: b"Kafka Server started" in broker.log.read_bytes(), START_SECONDS)
        yield f"127.0.0.1:{port}", {"username": "greenroom", "password": password, "ca.crt": certificate.read_text()}
