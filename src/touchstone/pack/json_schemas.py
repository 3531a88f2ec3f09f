"""Validating an answer by a pack's JSON schema, without the network and with a limit on its patterns."""

import json
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from touchstone.documents import Invalid
from touchstone.pack.patterns import TIME_LIMIT_S, compile_pattern

_deadline: ContextVar[float] = ContextVar("deadline")


def _seconds_left() -> float:
    left_s = _deadline.get() - time.monotonic()
    if left_s <= 0:
        raise TimeoutError
    return left_s


def _matches(pattern: str, text: str) -> bool:
    return compile_pattern(pattern, "schema").search(text, timeout=_seconds_left()) is not None


@cache
def _with_deadline(draft: Any) -> Any:
    """The draft's validator, with every keyword that can take unbounded time replaced."""
    stock = draft.VALIDATORS

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not _matches(wanted, value):
            yield ValidationError(wanted)

    def pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[Any]:
        for name in value if isinstance(value, dict) else ():
            for wanted, subschema in patterns.items():
                if _matches(wanted, name):
                    yield from validator.descend(value[name], subschema)

    def additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            value = {name: v for name, v in value.items() if not any(_matches(p, name) for p in patterns)}
            schema = {"properties": schema.get("properties", {})}
        return stock["additionalProperties"](validator, allowed, value, schema)

    def ref(*arguments: Any) -> Any:
        _seconds_left()
        return stock["$ref"](*arguments)

    keywords = {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
        "$ref": ref,
    }
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _prepare(resource: Resource[Any], resolver: Any, keywords: set[str]) -> None:
    """Compile every pattern and follow every reference, so that nothing fails later on an answer."""
    schema = resource.contents
    if not isinstance(schema, dict):
        return
    keywords.update(schema)
    resolver = resolver.in_subresource(resource)
    for pattern in (schema.get("pattern", ""), *schema.get("patternProperties", ())):
        compile_pattern(pattern, "schema")
    for target in (schema[key] for key in ("$ref", "$dynamicRef") if key in schema):
        try:
            if not isinstance(resolver.lookup(target).contents, dict | bool):
                raise Unresolvable(target)
        except (Unresolvable, ValueError):
            raise Invalid("pack.bad_ref", at=("schema",), target=target) from None
    for part in resource.subresources():
        _prepare(part, resolver, keywords)
    schema.pop("$schema", None)  # it would switch back to a validator without the deadline


def _validator(schema: dict[str, Any]) -> Any:
    dialect = str(schema.get("$schema", ""))
    draft: Any = validators.validator_for({"$schema": dialect}, default=Draft202012Validator)
    try:
        draft.check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise Invalid("pack.bad_schema", at=("schema", *error.absolute_path), reason=error.message) from None
    resource = specification_with(dialect, default=DRAFT202012).create_resource(schema)
    registry: Registry[Any] = Registry()  # with no way to retrieve, it never fetches
    keywords: set[str] = set()
    _prepare(resource, registry.resolver_with_root(resource), keywords)
    if {"patternProperties", "unevaluatedProperties"} <= keywords:
        raise Invalid("pack.unbounded_schema", at=("schema",))
    return _with_deadline(draft)(schema, registry=registry)


@lru_cache(maxsize=256)
def schema_test(schema_json: str) -> Callable[[Any], bool | None]:
    validator = _validator(json.loads(schema_json))

    def test(value: Any) -> bool | None:
        _deadline.set(time.monotonic() + TIME_LIMIT_S)
        try:
            return bool(validator.is_valid(value))
        except OverflowError:  # a number such as 1e999
            return False
        except (TimeoutError, MemoryError, RecursionError):
            return None

    return test
