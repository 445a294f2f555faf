"""Import and export."""

from collections.abc import Iterator
from functools import partial

from playwright.sync_api import FilePayload

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage
from greenroom.files import Format, read_tests, write_tests

FORMATS: tuple[Format, ...] = ("csv", "xlsx", "yaml")


def import_and_export(stage: Stage, count: int) -> Iterator[Reading]:
    tests, name = replay_tests(count, "filed"), f"{count} tests"
    agent, sheet = stage.agent(name, []), stage.folder / "tests.csv"

    def imports(outcome: str) -> bool:
        return len(stage.api("POST", f"/agents/{agent}/test-imports", body)[outcome]) == count

    def reads_back(form: Format) -> bool:
        return read_tests(write_tests(tests, form), f"tests.{form}").tests == tests

    def pulls() -> bool:
        return stage.command("pull", name, "--format=jsonl").count("batch filed") == count

    def uploads() -> bool:
        file = FilePayload(name=sheet.name, mimeType="text/csv", buffer=write_tests(tests, "csv"))
        sent = stage.browser.request.post(f"/agents/{agent}/import", multipart={"file": file})
        return sent.ok and stage.client.test(agent, f"t{count - 1}").definition == tests[-1]

    def downloads() -> bool:
        return stage.browser.request.get(f"/agents/{agent}/export?format=csv").text().count("batch filed") == count

    body = {"tests": [test.model_dump(mode="json") for test in tests]}
    yield stage.time("import new tests", "API", partial(imports, "created"), 1)
    yield stage.time("import them again", "API", partial(imports, "unchanged"), 3)
    for form in FORMATS:
        yield stage.time(f"write and read {form}", "client", partial(reads_back, form), 3)
    yield stage.time("pull", "command line", pulls, 1)
    sheet.write_bytes(write_tests(replay_tests(count, "changed"), "csv"))
    yield stage.time(
        "push changed tests",
        "command line",
        lambda: f"t{count - 1}" in stage.command("push", sheet, "--agent", name, "--json=-"),
        1,
    )
    stage.browser.goto(f"/agents/{agent}/import")
    yield stage.time("import changed tests", "console", uploads, 1)
    yield stage.time("export", "console", downloads, 3)


def same_question(stage: Stage, count: int) -> Iterator[Reading]:
    """The hardest case for matching: no ids, one question, and the order turned round."""
    tests = replay_tests(count, "alike")
    alike = [each.model_copy(update={"id": None, "conversation": tests[0].conversation}) for each in tests]
    agent = stage.agent(f"{count} alike", alike)
    yield stage.time(
        "import them again", "client", lambda: len(stage.client.import_tests(agent, alike[::-1]).unchanged) == count, 1
    )
