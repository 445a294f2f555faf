"""What grows with an organisation's use: its month's charges, and all its rows."""

from collections.abc import Iterator

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage
from greenroom import AgentConfig, Greenroom, NewOrganisation, NewRun


def a_months_use(stage: Stage, cases: int) -> Iterator[Reading]:
    with Greenroom(stage.url, stage.operator_key) as operator:
        busy, idle = (operator.create_organisation(NewOrganisation(name=name)) for name in ("Busy", "Idle"))

        def deletes(organisation_id: str) -> bool:
            operator.delete_organisation(organisation_id)
            return organisation_id not in [each.id for each in operator.organisations()]

        with Greenroom(stage.url, busy.owner_key) as client:
            agent = client.create_agent(AgentConfig(name="Busy", model="scripted")).id
            client.wait(client.start_run(agent, NewRun(label="used", tests=replay_tests(cases, "used"))).id)
            yield stage.time(
                "usage report", "client", lambda: sum(line.usage.calls for line in client.usage().lines) == 2 * cases
            )
        yield stage.time("delete another organisation", "client", lambda: deletes(idle.id), 1)
        yield stage.time("delete this one", "client", lambda: deletes(busy.id), 1)
