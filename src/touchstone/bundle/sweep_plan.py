"""What a sweep planned. Its requests are ordinary responses, with the prompt's length as `prompt_id`."""

from touchstone.bundle import layout
from touchstone.bundle.manifest import Manifest
from touchstone.errors import Refused
from touchstone.records import AnswerKey

KIND = "sweep"
VARIANT = "none"


def lengths_of(manifest: Manifest) -> list[int]:
    """In tokens, shortest first."""
    lengths = getattr(manifest, "contexts", None)
    if not (lengths and isinstance(lengths, list) and all(type(n) is int and n > 0 for n in lengths)):
        raise Refused("bundle.damaged_manifest", path=layout.MANIFEST, cause="contexts")
    return sorted(set(lengths))


def keys_at(manifest: Manifest, model: str, length: int) -> list[AnswerKey]:
    return [AnswerKey(model, VARIANT, str(length), repeat) for repeat in range(manifest.repeats or 1)]
