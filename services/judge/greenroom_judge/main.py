from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.topics import JUDGE_COMMANDS
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import working_on_cases
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.cases import JudgeCase
from greenroom_common.messages.erasures import SomeCases, WholeRun
from greenroom_common.requests.erasure import EraseInJudge
from greenroom_judge.marks import Marks
from greenroom_judge.measuring import Measuring
from greenroom_judge.suggesting import Suggesting
from greenroom_judge.worker import Judge


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    judge = Judge(infrastructure)
    marks = Marks(infrastructure.database)
    await marks.prepare()
    eraser = Eraser(EraseInJudge, infrastructure)
    eraser.on(WholeRun, marks.remove_of_run)
    eraser.on(SomeCases, marks.remove_of_cases)
    async with working_on_cases("judge", JUDGE_COMMANDS, JudgeCase, judge, eraser, infrastructure):
        yield {
            **handlers_in(marks, Measuring(infrastructure.meter), Suggesting(infrastructure.meter)),
            **eraser.handlers,
        }
