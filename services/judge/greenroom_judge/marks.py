"""People's marks on verdicts, and the agreement that follows from them. A verdict itself never changes."""

from collections import defaultdict

from greenroom_common import clock
from greenroom_common.api.judging import Agreement, Mark
from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.paging import BY_NAME, Page
from greenroom_common.comparing.agreement import agreement
from greenroom_common.messages.erasures import SomeCases, WholeRun
from greenroom_common.requests.judge import GetAgreement, ListMarks, MarkVerdict, RemoveMark
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database
from greenroom_judge.domain.marks import should_be

FORMAT = 1
_GROUPED_BY = ("judge_model", "should_be", "verdict")


class Marks:
    def __init__(self, database: Database) -> None:
        self._rows = database["judge.marks"]

    async def prepare(self) -> None:
        await self._rows.create_index([(field, 1) for field in ("organisation_id", *_GROUPED_BY)])

    async def mark(self, request: MarkVerdict) -> Mark:
        mark = Mark(
            case=request.case,
            requirement=request.requirement,
            verdict=request.verdict,
            should_be=should_be(request.verdict, request.mark),
            right=request.mark.right,
            marked_by=request.marked_by,
            marked_at=clock.now(),
        )
        row = {"format": FORMAT, "organisation_id": request.organisation_id, "judge_model": request.judge_model}
        await self._rows.replace_one({"_id": _key(request)}, row | dict(mark), upsert=True)
        return mark

    async def remove(self, request: RemoveMark) -> None:
        await self._rows.delete_one({"_id": _key(request)})

    async def remove_of_run(self, organisation_id: str, target: WholeRun) -> None:
        await self._rows.delete_many({"_id": mongo.under(f"{organisation_id}/{target.run_id}")})

    async def remove_of_cases(self, organisation_id: str, target: SomeCases) -> None:
        of_run = mongo.under(f"{organisation_id}/{target.run_id}")
        await self._rows.delete_many({"_id": of_run, "case": {"$in": target.cases}})

    async def of_run(self, request: ListMarks) -> Page[Mark]:
        folder, paging = f"{request.organisation_id}/{request.run_id}", request.paging
        span = {**mongo.under(folder), "$gt": f"{folder}/{paging.position(BY_NAME) or ''}"}
        wanted = {"_id": span} if request.case is None else {"_id": span, "case": request.case}
        rows = await self._rows.find(wanted).sort("_id").limit(paging.limit + 1).to_list()
        marks, cursor = paging.cut([Mark.model_validate(row, extra="ignore") for row in rows], _place)
        return Page[Mark](items=marks, next_cursor=cursor)

    async def agreement(self, request: GetAgreement) -> list[Agreement]:
        grouped = {"_id": [f"${field}" for field in _GROUPED_BY], "count": {"$sum": 1}}
        counts: defaultdict[str, dict[tuple[Verdict, Verdict], int]] = defaultdict(dict)
        async for row in self._rows.aggregate(
            [{"$match": {"organisation_id": request.organisation_id}}, {"$group": grouped}]
        ):
            model, truth, verdict = row["_id"]
            counts[model][truth, verdict] = row["count"]
        return [agreement(model, counts[model]) for model in sorted(counts)]


def _place(verdict: Mark | MarkVerdict | RemoveMark) -> str:
    return f"{verdict.case:09d}/{verdict.requirement:09d}"


def _key(request: MarkVerdict | RemoveMark) -> str:
    return f"{request.organisation_id}/{request.run_id}/{_place(request)}"
