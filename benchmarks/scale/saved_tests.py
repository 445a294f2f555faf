"""Working with an agent's tests."""

from collections.abc import Iterator

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage
from greenroom import KnowledgeDocument, Message, ReplayTest

LONG_TESTS = 50
SENTENCE = "I would like to know more about the rye bread that you bake on Saturdays. "


def many_tests(stage: Stage, count: int) -> Iterator[Reading]:
    agent, client = stage.agent(f"{count} tests", replay_tests(count, "saved")), stage.client
    tests = f"/agents/{agent}/tests"
    new = {"conversation": [{"role": "customer", "text": "Open today?"}], "expectation": "Says yes."}
    edits = (new | {"tags": [f"edit {number}"]} for number in range(100))
    yield stage.time("read one", "API", lambda: stage.api("GET", f"{tests}/t7")["id"] == "t7")
    yield stage.time("list 50", "API", lambda: len(stage.api("GET", tests)["items"]) == 50)
    yield stage.time("search", "API", lambda: len(stage.api("GET", tests, search=f"-{count - 1}?")["items"]) == 1)
    yield stage.time("list all", "client", lambda: len(list(client.tests(agent))) == count)
    yield stage.time("add one", "API", lambda: stage.api("POST", tests, new)["version"] == 1)
    yield stage.time("edit one", "API", lambda: stage.api("PUT", f"{tests}/t7", next(edits))["version"] > 1)
    yield stage.time_page("the list", tests, "-49?")
    yield stage.time_page("the editor", f"{tests}/t8", "-8?")


def long_tests(stage: Stage, messages: int) -> Iterator[Reading]:
    earlier = [Message(role="agent" if n % 2 else "customer", text=SENTENCE * 7) for n in range(messages - 1)]
    tests = [
        ReplayTest(id=each.id, conversation=[*earlier, *each.conversation], expectation=each.expectation)
        for each in replay_tests(LONG_TESTS, "long")
    ]
    agent, client = stage.agent(f"{messages} messages", []), stage.client
    yield stage.time("save 50", "client", lambda: len(client.import_tests(agent, tests).created) == LONG_TESTS, 1)
    run = stage.run(agent).id
    yield stage.time("run them", "client", lambda: stage.run(agent), 3)
    yield stage.time(
        "read their results",
        "client",
        lambda: [len(each.transcript) for each in client.results(run)] == [messages + 1] * LONG_TESTS,
    )
    yield stage.time_page("the list", f"/agents/{agent}/tests", "-49?")
    yield stage.time_page("the editor", f"/agents/{agent}/tests/t8", "-8?")
    yield stage.time_page("a result", f"/runs/{run}/results/8", "-8?")


def much_knowledge(stage: Stage, documents: int) -> Iterator[Reading]:
    knowledge = [KnowledgeDocument(title=f"Loaf {n}", text=SENTENCE * 12) for n in range(documents)]
    agent = stage.agent(f"{documents} documents", replay_tests(50, "known"), knowledge=knowledge)
    yield stage.time("read the agent", "client", lambda: len(stage.client.agent(agent).config.knowledge) == documents)
    yield stage.time_page("its tests", f"/agents/{agent}/tests", "-49?")
