"""Real conversations, a fifth as many tests, and a channel that few of them use."""

from collections.abc import Iterator

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage
from greenroom import RealConversation

ON_THE_PHONE = 10


def many_conversations(stage: Stage, count: int) -> Iterator[Reading]:
    name, client, file = f"{count} conversations", stage.client, stage.folder / "conversations.jsonl"
    agent = stage.agent(name, replay_tests(count // 5, "saved"))
    listed, conversations = f"/agents/{agent}/conversations", [_conversation(n) for n in range(count)]
    file.write_text("\n".join(each.model_dump_json(exclude_defaults=True) for each in conversations))

    def adds_the_file() -> bool:
        return str(count) in stage.command("add-conversations", name, file).replace(",", "")

    yield stage.time("add", "client", lambda: client.add_conversations(agent, conversations) == count, 1)
    yield stage.time("add them again", "command line", adds_the_file, 1)
    yield stage.time("list 50", "API", lambda: len(stage.api("GET", listed)["items"]) == 50)
    yield stage.time(
        "list a rare channel", "API", lambda: len(stage.api("GET", listed, channel="phone")["items"]) == ON_THE_PHONE
    )
    yield stage.time("list all", "client", lambda: len(list(client.conversations(agent))) == count, 1)
    yield stage.time_page("the list", f"/agents/{agent}/chats", "Where is order")


def _conversation(number: int) -> RealConversation:
    return RealConversation(
        id=f"c{number}",
        channel="phone" if number < ON_THE_PHONE else "website",
        messages=[{"role": "customer", "text": f"Where is order {number}?"}, {"role": "agent", "text": "On its way."}],
    )
