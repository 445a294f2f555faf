from typing import Self

from greenroom.operations.agents import AgentOperations
from greenroom.operations.budgets import BudgetOperations
from greenroom.operations.comparisons import ComparisonOperations
from greenroom.operations.conversations import ConversationOperations
from greenroom.operations.erasure import ErasureOperations
from greenroom.operations.forecasts import ForecastOperations
from greenroom.operations.organisation import OrganisationOperations
from greenroom.operations.runs import RunOperations
from greenroom.operations.tests import TestOperations
from greenroom.operations.webhooks import WebhookOperations
from greenroom.transport import Transport


class Greenroom(
    OrganisationOperations,
    AgentOperations,
    TestOperations,
    RunOperations,
    BudgetOperations,
    ComparisonOperations,
    ConversationOperations,
    ForecastOperations,
    ErasureOperations,
    WebhookOperations,
):
    """One organisation's view of a Greenroom stack. A refusal raises a subclass of `Problem`."""

    def __init__(self, url: str, api_key: str) -> None:
        self._api = Transport(url, api_key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.http.close()
