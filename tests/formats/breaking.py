"""What the public contracts promise, and the changes that would break a caller who relies on it."""

from tests.formats.schema_changes import SchemaChanges

_PROSE = {"title", "summary", "description"}
_ROLES = ["member", "viewer", "editor", "admin", "owner"]


def promises(contracts):
    """The public part of the generated files, without their prose."""
    asyncapi = contracts["asyncapi.json"]
    topics = {
        channel["address"]: {
            "sent": f"receive-{name}" in asyncapi["operations"],
            "messages": {each: contracts[f"schemas/{each}.json"] for each in channel["messages"]},
        }
        for name, channel in asyncapi["channels"].items()
        if channel["x-public"]
    }
    return _without_prose({"openapi": contracts["openapi.json"], "topics": topics})


def breaking_changes(old, new):
    return [*_in_the_api(old["openapi"], new["openapi"]), *_in_the_topics(old["topics"], new["topics"])]


def _in_the_topics(old, new):
    for address, topic in old.items():
        for name, before in topic["messages"].items():
            if after := new.get(address, {}).get("messages", {}).get(name):
                yield from SchemaChanges(before, after, topic["sent"]).between(before, after, name)
            else:
                yield f"{name}: removed from {address}"


def _in_the_api(old, new):
    sent, read = SchemaChanges(old, new, sent=True), SchemaChanges(old, new, sent=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            where = f"{method.upper()} {path}"
            if after := new["paths"].get(path, {}).get(method):
                yield from _in_the_request(before, after, where, sent)
                yield from _in_the_replies(before["responses"], after["responses"], where, read)
            else:
                yield f"{where}: removed"


def _in_the_request(old, new, where, changes):
    if old["operationId"] != new["operationId"]:
        yield f"{where}: operationId changed"
    was, role = old["x-role"], new["x-role"]
    if role != was and not (was in _ROLES and role in _ROLES[: _ROLES.index(was)]):
        yield f"{where}: now needs the role {role}"
    yield from changes.between(_parameters(old), _parameters(new), f"{where} parameters")
    before, after = old.get("requestBody", {}), new.get("requestBody", {})
    if after.get("required") and not before.get("required"):
        yield f"{where} body: now required"
    yield from _in_the_content(before, after, f"{where} body", changes)


def _in_the_replies(old, new, where, changes):
    for status, before in old.items():
        if status in new:
            yield from _in_the_content(before, new[status], f"{where} {status}", changes)
        else:
            yield f"{where} {status}: removed"


def _in_the_content(old, new, where, changes):
    for media_type, before in old.get("content", {}).items():
        if media_type in new.get("content", {}):
            yield from changes.between(before.get("schema", {}), new["content"][media_type].get("schema", {}), where)
        else:
            yield f"{where}: {media_type} removed"


def _parameters(operation):
    """As the fields of one object."""
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", [])}
    return {
        "type": "object",
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def _without_prose(value):
    """A field that is called `title` stays, since its value is a schema and not a text."""
    if isinstance(value, dict):
        return {key: _without_prose(each) for key, each in value.items() if not (key in _PROSE and type(each) is str)}
    return [_without_prose(each) for each in value] if isinstance(value, list) else value
