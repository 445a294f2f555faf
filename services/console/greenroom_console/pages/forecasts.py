from fastapi import APIRouter, Response

from greenroom_common.api.forecasts import Draft, DraftToSave, ForecastSummary
from greenroom_common.api.problems import Invalid
from greenroom_console.domain.addresses import url
from greenroom_console.domain.form import Form
from greenroom_console.visit import Visiting

router = APIRouter(prefix="/agents/{agent_id}/forecasts")


@router.get("")
def show(visit: Visiting, agent_id: str) -> Response:
    recent = visit.api.page(ForecastSummary, "agents", agent_id, "forecasts", limit=10).items
    wanted = visit.query["forecast"] or (recent[0].id if recent else None)
    forecast = visit.api.forecast(agent_id, wanted) if wanted else None
    return visit.show("forecasts", agent=visit.api.agent_summary(agent_id), forecast=forecast, recent=recent)


@router.post("")
def start(visit: Visiting, agent_id: str) -> Response:
    return visit.go(url("agents", agent_id, "forecasts", forecast=visit.api.start_forecast(agent_id).id))


@router.post("/{forecast_id}/tests")
def save_drafts(visit: Visiting, agent_id: str, forecast_id: str) -> Response:
    drafts = visit.api.forecast(agent_id, forecast_id).drafts
    selected = [_edited(draft, visit.form) for draft in drafts if draft.id in visit.form.all("draft")]
    if not selected:
        raise Invalid.field("", visit._("Select at least one draft."))
    visit.api.save_drafts(agent_id, forecast_id, selected)
    return visit.go(url("agents", agent_id, "tests", done="drafts"))


def _edited(draft: Draft, form: Form) -> DraftToSave:
    return DraftToSave(
        id=draft.id,
        conversation=[*draft.conversation[:-1], {"role": "customer", "text": form[f"{draft.id}.text"]}],
        expectation=form[f"{draft.id}.expectation"],
        tags=form.all(f"{draft.id}.tag"),
    )
