"""An agent that gets wrong the topics that its instructions name, and a judge that notices."""

from benchmarks.scripted_model import verdicts
from greenroom import AgentConfig
from tests.support import replay

RIGHT, WRONG = "Gladly.", "Go away."


def instructions(*slips):
    return "\n".join(["Be helpful.", *(f"Slip on {topic}" for topic in slips)])


def slipping(asked):
    if asked.purpose == "agent":
        return WRONG if f"Slip on {asked.last}" in asked.body["messages"][0]["content"] else RIGHT
    if asked.purpose == "verdicts":
        answer = asked.data["answer"]
        unclear = "riddles" in asked.last
        return verdicts(asked, "not_assessable" if unclear else "not_met" if WRONG in answer else "met")
    return None


def answering(*answers):
    """The agent gives these answers in turn, and then follows its instructions."""
    left = iter(answers)
    return lambda asked: (asked.purpose == "agent" and next(left, None)) or slipping(asked)


def about(*topics):
    return [replay(topic, "Is polite.", id=topic) for topic in topics]


def slipping_agent(team, *topics, slips=()):
    team.model.script = slipping
    return team.agent(*about(*topics), instructions=instructions(*slips))


def revise(team, agent, *slips):
    config = AgentConfig(**{**dict(team.client.agent(agent).config), "instructions": instructions(*slips)})
    team.client.revise_agent(agent, config, revision=None)


def finished(team, agent, **new):
    return team.client.wait(team.start(agent, **new))
