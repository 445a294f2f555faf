"""To start work, the catalog freezes the inputs and the orchestrator is handed the reference.

So whatever was saved a moment ago is always in.
"""

from datetime import datetime, timedelta
from typing import Any

from greenroom_common import clock
from greenroom_common.api.problems import Invalid
from greenroom_common.api.results import Result
from greenroom_common.api.runs import NewPreview, NewRun, Run
from greenroom_common.digests import digest
from greenroom_common.requests.catalog import FreezeInputs, GetConversation
from greenroom_common.requests.orchestrator import AwaitPreview, FindRepeatedStart, StartRun
from greenroom_common.storage.documents import encode
from greenroom_gateway.context import Call

PREVIEW_LIFE = timedelta(hours=24)


async def start_run(call: Call, agent_id: str, new: NewRun, key: str | None) -> Run:
    inputs = {"test_ids": new.test_ids, "kind": new.kind, "agent": new.agent, "tests": new.tests}
    return await _start(call, agent_id, new, inputs, key, label=new.label)


async def preview(call: Call, agent_id: str, new: NewPreview, key: str | None) -> Result:
    inputs: dict[str, Any] = {"tests": [new.test]} if new.test else {"test_ids": [new.test_id]}
    if new.conversation_id:
        # One that has been erased would never be erased again.
        await call.ask(GetConversation, agent_id=agent_id, conversation_id=new.conversation_id)
        inputs["drafted_from"] = [new.conversation_id]
    try:
        run = await _start(call, agent_id, new, inputs, key, expires_at=clock.now() + PREVIEW_LIFE)
    except Invalid as refusal:
        if (fault := refusal.details.errors[0]).field == "test_ids[0]":
            raise Invalid.field("test_id", fault.message) from None
        raise
    result = None
    while result is None:
        result = await call.ask(AwaitPreview, run_id=run.id)
    return result


async def _start(
    call: Call,
    agent_id: str,
    new: NewRun | NewPreview,
    inputs: dict[str, Any],
    key: str | None,
    *,
    label: str | None = None,
    expires_at: datetime | None = None,
) -> Run:
    run_id = call.id_for("preview" if expires_at else "run", key, agent_id)
    request_digest = digest(encode(new))
    if key and (repeat := await call.ask(FindRepeatedStart, run_id=run_id, request_digest=request_digest)):
        return repeat
    organisation = await call.organisation()
    models = call.helper_models(organisation)
    frozen = await call.ask(
        FreezeInputs, agent_id=agent_id, owner=run_id, settings=new.settings, expires_at=expires_at, **inputs
    )
    return await call.ask(
        StartRun,
        run_id=run_id,
        request_digest=request_digest,
        organisation=organisation,
        inputs=frozen,
        label=label,
        judge_model=models.judge,
        customer_model=models.customer,
        baseline=new.baseline if isinstance(new, NewRun) else None,
        expires_at=expires_at,
    )
