"""The AsyncAPI document and the public JSON Schemas, from `TOPICS`."""

from typing import Annotated, get_args, get_origin

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from greenroom_common.bus.topics import TOPICS

_ACTIONS = {"read": ["send"], "write": ["receive"], None: ["send", "receive"]}
_NAMESPACE = {"description": "GREENROOM_NAMESPACE.", "default": "greenroom"}
_UNCHANGED = {"name": "Record", "description": "Any record. Its headers name its topic and its fault."}


class _Open(GenerateJsonSchema):
    """A reader ignores fields that it does not know, so a message may gain some."""

    def model_schema(self, schema):
        generated = super().model_schema(schema)
        generated.pop("additionalProperties", None)
        return generated

    def tagged_union_schema(self, schema):
        # OpenAPI's keyword, which has another meaning in AsyncAPI.
        generated = super().tagged_union_schema(schema)
        generated.pop("discriminator", None)
        return generated


def json_schemas():
    """By the message's `type`."""
    return {
        _name(model): {
            "$schema": _Open.schema_dialect,
            **model.model_json_schema(mode=_mode(topic), schema_generator=_Open),
        }
        for topic in TOPICS
        if topic.outsiders
        for model in _models(topic.schema)
    }


def asyncapi():
    carried = [(model, _mode(topic)) for topic in TOPICS for model in _models(topic.schema)]
    payloads, shared = models_json_schema(carried, ref_template="#/components/schemas/{model}", schema_generator=_Open)
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Greenroom",
            "version": "1",
            "description": "Delivery is at least once. Only the channels with `x-public` are for other systems.",
        },
        "channels": {topic.name: _channel(topic, payloads) for topic in TOPICS},
        "operations": {
            f"{action}-{topic.name}": {"action": action, "channel": {"$ref": f"#/channels/{topic.name}"}}
            for topic in TOPICS
            for action in _ACTIONS[topic.outsiders]
        },
        "components": {"schemas": shared["$defs"]},
    }


def _channel(topic, payloads):
    messages = {
        _name(model): {
            "name": _name(model),
            "contentType": topic.content_type,
            "payload": payloads[model, _mode(topic)],
        }
        for model in _models(topic.schema)
    }
    return {
        "address": f"{{namespace}}.{topic.name}",
        "description": topic.description,
        "parameters": {"namespace": _NAMESPACE},
        "messages": messages or {"Record": _UNCHANGED},
        "bindings": {"kafka": {"topicConfiguration": {"retention.ms": int(topic.retention.total_seconds() * 1000)}}},
        "x-public": topic.outsiders is not None,
    }


def _models(schema):
    if get_origin(schema) is Annotated:
        return _models(get_args(schema)[0])
    if members := get_args(schema):
        return [model for member in members for model in _models(member)]
    return [] if schema is bytes else [schema]


def _mode(topic):
    return "validation" if topic.outsiders == "write" else "serialization"


def _name(model):
    return model.model_fields["type"].default if "type" in model.model_fields else model.__name__
