"""Generated from the OpenAPI document, so a new operation is tried as soon as it is served."""

import pytest

from greenroom_gateway.routing import new_router
from tests.identity.operations import OPERATIONS, ROLES, Absent, key_for, one_of_everything
from tests.stacks import OPERATOR_KEY

# Putting a name makes a secret of the caller's own.
CREATES_BY_NAME = {"put_secret"}


def test_every_operation_declares_a_role():
    assert [each.name for each in OPERATIONS if each.role not in {*ROLES, "operator"}] == []


def test_a_route_without_a_role_cannot_be_added():
    with pytest.raises(KeyError, match="x-role"):
        new_router("new").add_api_route("/new", lambda: None)


def test_a_member_may_only_ask_who_they_are_and_a_viewer_may_only_read():
    assert [each.name for each in OPERATIONS if each.role == "member"] == ["get_me"]
    assert {each.method for each in OPERATIONS if each.role == "viewer"} == {"GET"}


def test_keys_members_secrets_and_settings_are_changed_by_admins_only():
    guarded = ("/keys", "/members", "/secrets", "/organisation", "/webhooks")
    roles = {each.role for each in OPERATIONS if each.path.startswith(guarded) and each.method != "GET"}
    assert roles <= {"admin", "owner", "operator"}


def test_every_operation_refuses_a_caller_without_a_credential(team):
    del team.http.headers["Authorization"]
    assert {each.send(team.http, Absent()).status_code for each in OPERATIONS} == {401}


@pytest.mark.parametrize("role", [*ROLES, "operator"])
def test_every_operation_admits_exactly_the_roles_from_its_own_up(team, role):
    credential = OPERATOR_KEY if role == "operator" else key_for(team, role).key
    within_reach = ["operator"] if role == "operator" else ROLES[: ROLES.index(role) + 1]

    for each in sorted(OPERATIONS, key=lambda each: each.method == "DELETE"):
        status = each.send(team.http, Absent(), credential).status_code
        assert (status == 403) == (each.role not in within_reach), each.name
        assert status != 401 and status < 500, each.name


def test_no_operation_finds_or_changes_the_things_of_another_organisation(team, stack):
    ids = one_of_everything(team)
    aimed = [each for each in OPERATIONS if "{" in each.path and each.name not in CREATES_BY_NAME]
    reads = [each for each in aimed if each.method == "GET" and each.role != "operator"]
    before = [each.send(team.http, ids).text for each in reads]

    with stack.team(team.model) as stranger:
        for each in aimed:
            reply = each.send(stranger.http, ids)
            assert reply.status_code == (403 if each.role == "operator" else 404), (each.name, reply.text)
        for each in OPERATIONS:
            # The stranger's audit trail holds the ids that the stranger tried.
            if each.method == "GET" and "{" not in each.path and each.name != "list_audit_entries":
                shown = each.send(stranger.http, ids).text
                assert not [name for name, value in ids.items() if len(str(value)) > 4 and value in shown], each.name

    for each, text in zip(reads, before, strict=True):
        reply = each.send(team.http, ids)
        assert (reply.status_code, reply.text) == (200, text), each.name
