"""What is to be erased. It names owners, and holds none of their text."""

from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape


class WholeOrganisation(Shape):
    kind: Literal["organisation"] = "organisation"


class WholeAgent(Shape):
    kind: Literal["agent"] = "agent"
    agent_id: str


class WholeConversation(Shape):
    kind: Literal["conversation"] = "conversation"
    agent_id: str
    conversation_id: str


class WholeRun(Shape):
    kind: Literal["run"] = "run"
    agent_id: str
    run_id: str
    with_copies: bool = False
    """Also the runs that judged its answers again."""


class WholeForecast(Shape):
    kind: Literal["forecast"] = "forecast"
    forecast_id: str


class SomeCases(Shape):
    kind: Literal["cases"] = "cases"
    run_id: str
    cases: list[int]

    @property
    def case_ids(self) -> list[str]:
        return [f"{self.run_id}/{case}" for case in self.cases]


class SomeDocuments(Shape):
    kind: Literal["documents"] = "documents"
    refs: list[str]


Target = Annotated[
    WholeOrganisation | WholeAgent | WholeConversation | WholeRun | WholeForecast | SomeCases | SomeDocuments,
    Field(discriminator="kind"),
]


class Erasure(Shape):
    type: Literal["erasure.ordered.v1"] = "erasure.ordered.v1"
    organisation_id: str
    target: Target
