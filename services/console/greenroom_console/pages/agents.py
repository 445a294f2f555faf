from contextlib import suppress

from fastapi import APIRouter, Response

from greenroom_common.api.agents import AgentConfig, AgentSummary, RevisionSummary
from greenroom_common.api.chats import ChatMessage
from greenroom_common.api.problems import NotFound
from greenroom_common.comparing.changes import changes
from greenroom_console import configuration
from greenroom_console.domain.addresses import url
from greenroom_console.visit import Visiting

router = APIRouter()


@router.get("/")
def list_agents(visit: Visiting) -> Response:
    if visit.me.role == "member":
        return visit.show("no_access")
    return visit.show("agents", page=visit.api.page(AgentSummary, "agents", cursor=visit.query["cursor"]))


@router.post("/agents")
def create(visit: Visiting) -> Response:
    config = AgentConfig(**{name: visit.form[name] for name in ("name", "model", "instructions")})
    return visit.go(url("agents", visit.api.create_agent(config).id))


@router.get("/agents/{agent_id}")
def configure(visit: Visiting, agent_id: str) -> Response:
    agent, chat = visit.api.agent(agent_id), None
    if chat_id := visit.query["chat"]:
        with suppress(NotFound):  # it has expired or been deleted
            chat = visit.api.get_chat(agent_id, chat_id)
    return visit.show(
        "configure",
        agent=agent,
        chat=chat,
        rest=configuration.rest_as_yaml(agent.config),
        knowledge_shown=configuration.knowledge_is_shown(agent.config),
        revisions=visit.api.page(
            RevisionSummary, "agents", agent_id, "revisions", limit=10, cursor=visit.query["cursor"]
        ),
    )


@router.post("/agents/{agent_id}")
def revise(visit: Visiting, agent_id: str) -> Response:
    config = configuration.revised(visit.api.agent(agent_id).config, visit.form)
    visit.api.revise_agent(agent_id, config, revision=visit.form.number("revision"))
    return visit.go(url("agents", agent_id, done="revised"))


@router.get("/agents/{agent_id}/revisions/{number}")
def show_revision(visit: Visiting, agent_id: str, number: int) -> Response:
    revision = visit.api.revision(agent_id, number)
    before = visit.api.revision(agent_id, number - 1).config.model_dump(exclude_defaults=True) if number > 1 else {}
    changed = changes(before, revision.config.model_dump(exclude_defaults=True))
    return visit.show("revision", agent=visit.api.agent_summary(agent_id), revision=revision, changes=changed)


@router.post("/agents/{agent_id}/playground")
def send_message(visit: Visiting, agent_id: str) -> Response:
    form = visit.form
    message = ChatMessage(text=form["text"], allow_real_actions=bool(form["allow_real_actions"]))
    return visit.go(url("agents", agent_id, chat=visit.api.chat(agent_id, message, form.optional("chat_id")).id))
