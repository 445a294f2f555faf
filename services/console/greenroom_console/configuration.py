"""An agent in the Configure form. What has no field of its own is edited as YAML, as in a suite file."""

from typing import Any

from greenroom.files.yaml_text import Unparsable, as_yaml, parse_yaml
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.problems import Invalid
from greenroom_console.domain.form import Form

KNOWLEDGE_CHARACTERS = 100_000
_OWN_FIELDS = {"name", "model", "instructions", "guardrails"}


def knowledge_is_shown(config: AgentConfig) -> bool:
    return sum(len(each.text) for each in config.knowledge) <= KNOWLEDGE_CHARACTERS


def rest_as_yaml(config: AgentConfig) -> str:
    left_out = _OWN_FIELDS if knowledge_is_shown(config) else {*_OWN_FIELDS, "knowledge"}
    rest = config.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
    return as_yaml(rest) if rest else ""


def revised(config: AgentConfig, form: Form) -> AgentConfig:
    unshown = {} if knowledge_is_shown(config) else {"knowledge": config.knowledge}
    rest = dict(config) if form["rest"] == rest_as_yaml(config) else unshown | _parsed(form["rest"])
    own = {
        "name": form["name"],
        "model": form.optional("model"),
        "instructions": form["instructions"],
        "guardrails": [rule for rule in form.all("guardrails") if rule.strip()],
    }
    return AgentConfig.model_validate(rest | own)


def _parsed(text: str) -> dict[str, Any]:
    try:
        rest = parse_yaml(text).value or {}
    except Unparsable as error:
        raise Invalid.field("rest", f"Line {error.line}: {error}" if error.line else str(error)) from None
    if not isinstance(rest, dict) or rest.keys() & _OWN_FIELDS:
        raise Invalid.field("rest", "Must be a mapping, without the fields that are above it")
    return rest
