"""Every operation in the OpenAPI document, and an organisation that has one of everything to aim them at."""

from dataclasses import dataclass

from greenroom import NewKey, NewMember
from greenroom_gateway.main import public_app
from tests.conversations.traffic import conversation
from tests.support import replay

ROLES = ["member", "viewer", "editor", "admin", "owner"]
ORIGIN = "https://bot.example"
DOCUMENT = public_app().openapi()
_TEST = replay().model_dump(mode="json")
_ANSWER = {"conversation_id": "c1", "message_id": "1"}
# For operations with an id in the path and a required body.
BODIES = {
    "revise_agent": {"name": "Taken over", "model": "small"},
    "create_test": _TEST,
    "edit_test": _TEST,
    "import_tests": {"tests": [_TEST]},
    "preview_test": {"test": _TEST},
    "add_conversations": {"conversations": [conversation().model_dump(mode="json")]},
    "draft_from_answer": _ANSWER,
    "save_answer": {**_ANSWER, "expectation": "Gives the hours."},
    "save_drafts": {
        "drafts": [{"id": "draft_1", **{key: _TEST[key] for key in ("conversation", "expectation", "tags")}}]
    },
    "suggest": {"want": "tags", "conversation": _TEST["conversation"]},
    "open_chat": {"text": "Hello"},
    "send_chat_message": {"text": "Hello"},
    "mark_verdict": {"right": True},
    "rejudge_run": {"judge_model": "small"},
}


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    role: str | None
    takes_body: bool

    def send(self, http, ids, credential=None, **options):
        headers = {"If-Match": "*", "Content-Type": "application/json"} | (bearer(credential) if credential else {})
        if not options and self.takes_body:
            options = {"json": BODIES.get(self.name, {})}
        query = {"origin": ORIGIN} if self.name == "delete_secret" else None
        if self.name == "compare_runs":
            query = {"baseline": ids["run_id"]}
        return http.request(self.method, self.path.format_map(ids), headers=headers, params=query, **options)


OPERATIONS = [
    Operation(each["operationId"], method.upper(), path.removeprefix("/v1"), each.get("x-role"), "requestBody" in each)
    for path, methods in DOCUMENT["paths"].items()
    for method, each in methods.items()
]


class Absent(dict):
    """Path parameters that are well formed and name nothing."""

    def __missing__(self, name):
        return 0 if name in {"case", "requirement", "revision"} else "absent"


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def key_for(team, role):
    return team.client.create_key(NewKey(name=role, role=role))


def own_address(team):
    """For a webhook: the stack under test, which answers 404 there."""
    return f"{team.http.base_url}no-receiver"


def one_of_everything(team):
    """A real value for each path parameter. An operation with a new parameter needs one here."""
    agent = team.agent(replay(id="t"))
    forecast = team.client.start_forecast(agent)
    team.client.add_conversations(agent, [conversation()])
    team.client.put_secret("TOKEN", ORIGIN, "value")
    return {
        "organisation_id": team.id,
        "agent_id": agent,
        "revision": 1,
        "test_id": "t",
        "conversation_id": "c1",
        "run_id": team.client.wait(team.start(agent)).id,
        "case": 0,
        "requirement": 0,
        "chat_id": team.http.post(f"/agents/{agent}/chats", json={"text": "Hello"}).json()["id"],
        "forecast_id": forecast.id,
        "name": "TOKEN",
        "key_id": key_for(team, "viewer").id,
        "member_id": team.client.save_member(NewMember(subject="ada", role="viewer")).id,
        "webhook_id": team.client.create_webhook(own_address(team)).id,
    }
