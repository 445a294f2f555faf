"""How a JSON Schema has changed for the worse, for those who send such a value or for those who read it."""

import math
from dataclasses import dataclass

_CEILINGS = ("maxLength", "maxItems", "maxProperties", "maximum", "exclusiveMaximum")
_FLOORS = ("minLength", "minItems", "minProperties", "minimum", "exclusiveMinimum")
_INNER = {"items": "[]", "additionalProperties": ".*", "contentSchema": ""}


@dataclass(frozen=True)
class SchemaChanges:
    old_document: dict
    new_document: dict
    sent: bool
    """Whether callers send the value. Otherwise they read it."""

    def between(self, old, new, where, within=()):
        if (pair := (id(old), id(new))) in within:  # a schema that contains itself
            return
        olds, news = _variants(old, self.old_document), _variants(new, self.new_document)
        narrow, wide = (olds, news) if self.sent else (news, olds)
        # A reader skips a kind of event that it does not know, so only untagged variants must fit.
        if any(not _tags(each) and not any(_fits(each, other) for other in wide) for each in narrow):
            yield f"{where}: type changed from {_types(olds)} to {_types(news)}"
            return
        for before in olds:
            successors = [each for each in news if self._succeeds(before, each)]
            if successors:
                found = (list(self._within(before, each, where, (*within, pair))) for each in successors)
                yield from min(found, key=len)
            elif _tags(before):
                yield f"{where}: {', '.join(map(str, _tags(before).values()))} removed"

    def _succeeds(self, old, new):
        same_kind = all(_tags(new).get(name, value) == value for name, value in _tags(old).items())
        return same_kind and (_fits(old, new) if self.sent else _fits(new, old))

    def _within(self, old, new, where, within):
        if _values(new) is not None:
            if _values(old) is None and self.sent:
                yield f"{where}: now takes only {_values(new)}"
            yield from (f"{where}: value {each!r} removed" for each in _values(old) or () if each not in _values(new))
        if old.get("format") != new.get("format") and "format" in (new if self.sent else old):
            yield f"{where}: format changed"
        if self.sent:
            yield from (f"{where}: {limit} tightened" for limit in _tightened(old, new))
        yield from self._fields(old, new, where, within)
        for keyword, step in _INNER.items():
            if isinstance(old.get(keyword), dict) and isinstance(new.get(keyword), dict):
                yield from self.between(old[keyword], new[keyword], where + step, within)

    def _fields(self, old, new, where, within):
        was_required, required = old.get("required", []), new.get("required", [])
        for name, before in old.get("properties", {}).items():
            if name not in new.get("properties", {}):
                yield f"{where}.{name}: removed"
                continue
            if not self.sent and name in was_required and name not in required:
                yield f"{where}.{name}: may now be absent"
            yield from self.between(before, new["properties"][name], f"{where}.{name}", within)
        if self.sent:
            yield from (f"{where}.{name}: now required" for name in required if name not in was_required)


def _variants(schema, document):
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return _variants(target, document)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return [variant for member in members for variant in _variants(member, document)]
    return [schema]


def _fits(narrow, wide):
    return wide.get("type") in (None, narrow.get("type")) or (narrow.get("type"), wide["type"]) == ("integer", "number")


def _types(variants):
    return " or ".join(sorted({each.get("type", "any") for each in variants}))


def _tags(schema):
    return {name: field["const"] for name, field in schema.get("properties", {}).items() if "const" in field}


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _tightened(old, new):
    yield from (each for each in _CEILINGS if new.get(each, math.inf) < old.get(each, math.inf))
    yield from (each for each in _FLOORS if new.get(each, -math.inf) > old.get(each, -math.inf))
    if new.get("pattern") not in (None, old.get("pattern")):
        yield "pattern"
