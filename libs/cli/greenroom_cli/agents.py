"""Finding the agent that a command names."""

from contextlib import suppress

from greenroom import AgentConfig, Conflict, Greenroom
from greenroom_cli.errors import UsageError
from greenroom_common.api.agents import AgentSummary


def agent_named(client: Greenroom, config: AgentConfig) -> str:
    """Runs need an agent to belong to. One that exists is left as it is."""
    while True:
        for agent in client.agents(name=config.name):
            return agent.id
        with suppress(Conflict):
            return client.create_agent(config).id


def saved_agent(client: Greenroom, name_or_id: str) -> AgentSummary:
    agents = list(client.agents())
    for agent in agents:
        if name_or_id in {agent.name, agent.id}:
            return agent
    raise UsageError(
        f"There is no agent {name_or_id!r}. Saved: {', '.join(each.name for each in agents[:20]) or 'none'}."
    )
