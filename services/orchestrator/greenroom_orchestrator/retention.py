"""`keep_last_runs`. It follows the log, so a crash after a run's end only delays it."""

from collections.abc import Sequence

from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.erasures import WholeRun
from greenroom_orchestrator.read_models import RunCommit
from greenroom_orchestrator.run_index import Lane, Listed
from greenroom_orchestrator.run_log import RunLog


class Retention:
    def __init__(self, runs: RunLog, eraser: Eraser) -> None:
        self._runs, self._eraser = runs, eraser
        self._index = runs.read_models.index

    async def follow(self, commits: Sequence[RunCommit]) -> None:
        run = commits[-1].state
        started, keep = run.started, run.started.keep_last_runs
        if keep is None or not run.closed or run.expires_at:
            return
        await self._runs.readable(started.run_id)
        lane = Lane(run.organisation_id, started.inputs.agent_id, started.label)
        for old in reversed(await self._index.beyond(lane, keep)):
            if not await self._is_spared(old, keep):
                await self._eraser.erase(lane.organisation_id, WholeRun(agent_id=lane.agent_id, run_id=old.id))

    async def _is_spared(self, old: Listed, keep: int) -> bool:
        """A run that stays only as a baseline does not spare its own, or a chain of `last` would never end."""
        for user in await self._index.with_baseline(old.lane.organisation_id, old.id):
            if not user.finished or await self._index.is_among_newest(user, keep) or await self._is_latest(user):
                return True
        return await self._is_latest(old)

    async def _is_latest(self, run: Listed) -> bool:
        """Either can be the baseline that its label stands for."""
        latest = [each.id for each in await self._index.complete(run.lane, 1)]
        return run.id in latest or run.id == await self._index.latest_whole(run.lane)
