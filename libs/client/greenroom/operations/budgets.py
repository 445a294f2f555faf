from greenroom.transport import Transport, once, path
from greenroom_common.api.budgets import Allowances, Estimate, UsageReport
from greenroom_common.api.runs import NewRun


class BudgetOperations:
    _api: Transport

    def allowances(self) -> Allowances:
        return self._api.call(Allowances, "GET", path("organisation", "allowances"))

    def set_allowances(self, allowances: Allowances) -> Allowances:
        return self._api.call(Allowances, "PUT", path("organisation", "allowances"), allowances)

    def usage(self, month: str | None = None) -> UsageReport:
        return self._api.call(UsageReport, "GET", path("organisation", "usage"), month=month)

    def estimate(self, agent_id: str, new: NewRun | None = None) -> Estimate:
        return self._api.call(Estimate, "POST", path("agents", agent_id, "estimates"), new or NewRun(), once(None))
