"""Derives the editors' schemas from the models. `python -m tests.pack.editor_schemas` rewrites the files."""

import json

from pydantic.json_schema import GenerateJsonSchema

from touchstone.checks import CHECK_CLASSES, Check
from touchstone.config import Config, JudgeConfig, ModelConfig
from touchstone.pack import Category, Pack
from touchstone.pack.tools import SCHEMA_KEYS, ToolEntry
from touchstone.pack.writing import schema_path

MODELS = {"pack": Pack, "config": Config, "judge": JudgeConfig}
ONE_OR_A_LIST = ("green_flags", "red_flags", "red_flag_prompts", "follow_ups", "images")


class AsPeopleWriteIt(GenerateJsonSchema):
    """Adds the short forms that the loader takes."""

    def field_title_should_be_set(self, schema):
        return False

    def str_schema(self, schema):
        return {"type": ["string", "number"]}

    def model_schema(self, schema):
        result, model = super().model_schema(schema), schema["cls"]
        properties = result["properties"]
        if model is Check:
            return self._any_check(result)
        if model is ToolEntry:
            pasted = {"description": "As OpenAI or MCP writes it."}
            properties.update(dict.fromkeys(("function", *SCHEMA_KEYS, *model.older_keys), pasted))
            return {**result, "type": ["object", "string"], "required": []}
        for key in () if issubclass(model, Check) else model.older_keys:
            properties[key] = {"deprecated": True, "description": "Accepted, and without effect."}
        for key in properties.keys() & ONE_OR_A_LIST:
            properties[key]["type"] = ["array", "string"]
        if model.shorthand:
            result["type"] = ["object", "string"]
        if model is ModelConfig:
            result["anyOf"] = [{"required": result.pop("required")}, {"required": ["http"]}]
        if model is Category:
            result["required"].remove("id")
        return result

    def _any_check(self, base):
        """An editor offers the keys of the class that `type` names."""
        cases = [
            {"if": {"properties": {"type": {"const": name}}}, "then": _inlined(cls)}
            for name, cls in sorted(CHECK_CLASSES.items())
        ]
        properties = {"type": {"enum": sorted(CHECK_CLASSES)}}
        return {**base, "properties": properties, "additionalProperties": True, "allOf": cases}


def _inlined(model):
    return model.model_json_schema(schema_generator=AsPeopleWriteIt)


def derived(kind):
    schema = MODELS[kind].model_json_schema(schema_generator=AsPeopleWriteIt)
    return {"$schema": AsPeopleWriteIt.schema_dialect, **schema}


if __name__ == "__main__":
    for kind in MODELS:
        schema_path(kind).write_bytes(json.dumps(derived(kind), indent=2).encode() + b"\n")
