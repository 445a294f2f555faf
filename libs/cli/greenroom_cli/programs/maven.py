"""Fetches Java libraries, and finds the Java that runs them."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from greenroom_cli.programs.cache import cached
from greenroom_cli.programs.child import child
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.errors import ProgramError
from greenroom_cli.programs.truststore import write_truststore

_JAVA = "openjdk 25.*"

_PROJECT = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>greenroom</groupId>
  <artifactId>jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>{}</dependencies>
</project>
"""
_DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"


def java() -> Path:
    return locate("java", [_JAVA])


def classpath(name: str, artifacts: Sequence[str]) -> str:
    """Return a class path with `artifacts` (each group:artifact:version) and all that they need."""
    return str(cached(name, name, lambda folder: _fetch(name, artifacts, folder)) / "jars" / "*")


def _fetch(name: str, artifacts: Sequence[str], folder: Path) -> None:
    dependencies = "".join(_DEPENDENCY.format(*artifact.split(":")) for artifact in artifacts)
    (folder / "pom.xml").write_text(_PROJECT.format(dependencies))
    command = [
        str(locate("mvn", ["maven 3.*", _JAVA])),
        "--batch-mode",
        "--no-transfer-progress",
        "--strict-checksums",
        f"-Dmaven.repo.local={folder / 'repository'}",
        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies",
        "-DincludeScope=runtime",
        "-DoutputDirectory=jars",
    ]
    env = {"JAVA_HOME": "", "PATH": os.pathsep.join([str(java().parent), *os.get_exec_path()])}
    if (bundle := os.environ.get("SSL_CERT_FILE")) and Path(bundle).is_file():
        # Java ignores this variable, and behind a company's proxy conda-forge's Java would trust nothing.
        write_truststore(bundle, folder / "trusted.jks")
        env["MAVEN_OPTS"] = f"-Djavax.net.ssl.trustStore=trusted.jks {os.environ.get('MAVEN_OPTS', '')}"
    with child(command, folder / "maven.log", env, cwd=folder) as maven:
        try:
            maven.wait_for_success()
        except ProgramError as error:
            raise ProgramError(
                f"Could not download {name}. Check your network connection; a proxy or mirror goes in "
                f"~/.m2/settings.xml.\n{error}"
            ) from error
    shutil.rmtree(folder / "repository")
