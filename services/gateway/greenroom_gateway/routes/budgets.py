from greenroom_common.api.budgets import Allowances, Estimate, Month, UsageReport
from greenroom_common.api.paging import MOST_ITEMS, Paging
from greenroom_common.api.problems import FieldError, Invalid
from greenroom_common.api.runs import NewRun
from greenroom_common.meter.ledger import this_month
from greenroom_common.requests.catalog import ListAgents, SizeRun
from greenroom_gateway.context import Call, Calling
from greenroom_gateway.routing import needs, new_router

router = new_router("budgets")

_RUN_ALL = NewRun()


@router.get("/organisation/allowances", **needs("viewer"))
async def get_allowances(call: Calling) -> Allowances:
    return await call.gateway.meter.allowances(call.caller.organisation_id)


@router.put("/organisation/allowances", **needs("admin"))
async def set_allowances(call: Calling, allowances: Allowances) -> Allowances:
    """What the month has used so far counts against them."""
    # An id that is there already may be a deleted agent's, and what was read can always be saved again.
    added = allowances.agent_messages.keys() - (await get_allowances(call)).agent_messages.keys()
    if unknown := await _unknown_agents(call, added):
        message = "There is no agent with this id"
        raise Invalid.fields([FieldError(field=f"agent_messages.{each}", message=message) for each in sorted(unknown)])
    await call.gateway.meter.set_allowances(call.caller.organisation_id, allowances)
    return allowances


@router.get("/organisation/usage", **needs("admin"))
async def get_usage(call: Calling, month: Month | None = None) -> UsageReport:
    """By agent, purpose and model or tool. Unless `month` says otherwise, for this one."""
    return await call.gateway.meter.report(call.caller.organisation_id, month or this_month())


@router.post("/agents/{agent_id}/estimates", **needs("editor", large=True))
async def estimate_run(call: Calling, agent_id: str, new: NewRun = _RUN_ALL) -> Estimate:
    """The most messages that this run could use, and what is left. It starts nothing."""
    cases, messages = await call.ask(SizeRun, agent_id=agent_id, new=new)
    credits_left, messages_left = await call.gateway.meter.left(call.caller.organisation_id, agent_id)
    return Estimate(cases=cases, most_messages=messages, messages_left=messages_left, credits_left=credits_left)


async def _unknown_agents(call: Call, agent_ids: set[str]) -> set[str]:
    cursor = None
    while agent_ids:
        page = await call.ask(ListAgents, paging=Paging(limit=MOST_ITEMS, cursor=cursor))
        agent_ids = agent_ids - {agent.id for agent in page.items}
        if (cursor := page.next_cursor) is None:
            break
    return agent_ids
