"""Judging a finished run's answers again is a new run. It gets its own copy of every text."""

from greenroom_common.api.outcomes import NO_USAGE
from greenroom_common.api.paging import in_portions
from greenroom_common.ids import new_id
from greenroom_common.messages.cases import Execution
from greenroom_common.messages.documents import rubric_ref, script_ref
from greenroom_common.messages.inputs import FrozenInputs
from greenroom_common.storage.documents import DocumentStore
from greenroom_orchestrator.domain.events import CaseFinished, Replayed
from greenroom_orchestrator.read_models import RunCommit

AGENT_BYTES = 8_000_000


async def copy_answers(documents: DocumentStore, source: list[RunCommit], run_id: str) -> tuple[FrozenInputs, Replayed]:
    run = source[-1].state
    old = run.started.inputs
    folder = f"{run_id}/{new_id('inputs')[:15]}"
    new = old.model_copy(update={"folder": folder, "agent_ref": old.agent_ref if old.revision else f"{folder}/agent"})
    copies = [] if old.revision else [(old.agent_ref, new.agent_ref, AGENT_BYTES)]
    for index, test in enumerate(old.tests):
        copies += [(ref(old.test_ref(index)), ref(new.test_ref(index)), test.size) for ref in (script_ref, rubric_ref)]
    executions: list[Execution | None] = [None] * run.planned
    for event in (event for commit in source for event in commit.events):
        if isinstance(event, CaseFinished) and event.case < run.planned and event.outcome != "not_run":
            execution = event.execution or Execution(failure=event.reason)
            ref = execution.performance_ref and new.answer_ref(event.case)
            copies += [(execution.performance_ref, ref, execution.size)] if execution.performance_ref and ref else []
            unpaid = {"performance_ref": ref, "usage": NO_USAGE, "customer_usage": NO_USAGE}
            executions[event.case] = execution.model_copy(update=unpaid)
    await documents.unclaimed.note(run.organisation_id, folder)
    copied: set[str] = set()
    for portion in in_portions(copies, lambda copy: copy[2]):
        bodies = await documents.remaining(run.organisation_id, [original for original, _, _ in portion])
        remaining = {copy: bodies[original] for original, copy, _ in portion if original in bodies}
        await documents.put(run.organisation_id, remaining)
        copied |= remaining.keys()
    for case in range(run.planned):
        if script_ref(new.test_ref(run.case(case).test_index)) not in copied:
            executions[case] = None  # its test has been erased
    return new, Replayed(run_id=run.started.run_id, executions=executions)
