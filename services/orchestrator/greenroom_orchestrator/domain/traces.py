"""Where a conversation's words are in a run."""

from greenroom_orchestrator.domain.state import RunState


def cases_from(run: RunState, conversation_id: str) -> list[int]:
    return [case for case in range(run.cases) if run.case(case).test.came_from(conversation_id)]


def folders_from(run: RunState, conversation_id: str) -> list[str]:
    """The frozen tests, then what each of their cases wrote or was given to judge again."""
    inputs, cases = run.started.inputs, cases_from(run, conversation_id)
    return [
        *(inputs.test_ref(index) for index, test in enumerate(inputs.tests) if test.came_from(conversation_id)),
        *(f"{run.started.run_id}/{case}" for case in cases),
        *(inputs.answer_ref(case) for case in cases if run.started.replayed),
    ]
