"""An agent's run settings, which a cookie under that agent's address remembers."""

from dataclasses import dataclass
from functools import cached_property

from fastapi import Response

from greenroom_common.api.budgets import Estimate
from greenroom_common.api.problems import Conflict
from greenroom_common.api.runs import NewRun, RequestedSettings, Run, RunOptions
from greenroom_console.domain.addresses import url
from greenroom_console.domain.run_choices import RunChoices
from greenroom_console.visit import Visit


@dataclass
class RunBlock:
    """Each part is fetched when a page first shows it."""

    visit: Visit
    agent_id: str

    @cached_property
    def choices(self) -> RunChoices:
        return RunChoices.model_validate_json(self.visit.kept("choices") or "{}", extra="ignore")

    @cached_property
    def options(self) -> RunOptions:
        return self.visit.api.run_options(self.agent_id, self.choices.platform)

    @cached_property
    def allowed_models(self) -> list[str] | None:
        return self.visit.api.organisation().settings.allowed_models

    @cached_property
    def latest(self) -> Run | None:
        return next(iter(self.visit.api.page(Run, "agents", self.agent_id, "runs", limit=1).items), None)

    @cached_property
    def estimate(self) -> Estimate:
        return self.visit.api.estimate(self.agent_id, NewRun())

    @property
    def settings(self) -> RequestedSettings:
        """Another tab may have made a tool live since this page was shown."""
        knowing = self.visit.form["warned"] or "tools" in self.visit.form.all("shown")
        if self.choices.acts_for_real(self.options) and not knowing:
            raise Conflict(self.visit._("Your run settings now allow real actions. Check them in the run block first."))
        return self.choices.settings(self.options)

    def take_form(self) -> None:
        self.choices = self.choices.changed_by(self.visit.form, self.options)
        del self.options  # another platform has other tools

    def remember(self, response: Response) -> Response:
        return self.visit.keep(response, "choices", self.choices.model_dump_json(), url("agents", self.agent_id))
