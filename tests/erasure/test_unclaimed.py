from greenroom_common import clock
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.infrastructure import connected
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.requests.erasure import EraseInOrchestrator
from greenroom_orchestrator.erasing import Erasing
from greenroom_orchestrator.run_log import RunLog
from tests import stacks


async def test_inputs_that_no_run_took_over_go_once_their_start_cannot_come(mongo_url):
    async with connected(stacks.settings_from(stacks.variables(mongo_url, "")), MemoryBus()) as parts:
        documents, refs = parts.documents, ["run_1/inputs/0", "run_2/inputs/0"]
        for ref in refs:
            await documents.unclaimed.note("org", ref.removesuffix("/0"))
            await documents.put("org", {ref: b"text"})
        await parts.database["documents.unclaimed"].update_one(
            {"folder": "run_1/inputs"}, {"$set": {"due": clock.now()}}
        )

        await Erasing(RunLog(parts), Eraser(EraseInOrchestrator, parts), parts).remove_unclaimed_inputs()

        assert list(await documents.remaining("org", refs)) == ["run_2/inputs/0"]
