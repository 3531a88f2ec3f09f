"""The answers behind a figure of labels or fields, named by one word that an address can hold.

`label` is every answer to a label check, `label:a` those that should give a, `label:a:b` those of them that
gave b, and `given:b` all that did. `field:total` is the answers that should hold that field, and
`field:total:wrong_value` those in which it has that state. `beside:gpt:worse` is those that are worse
than the given answers of gpt.
"""

from typing import get_args
from urllib.parse import quote, unquote

from touchstone.analysis import Answer, Result
from touchstone.analysis.as_good import Standing, standing_of
from touchstone.analysis.field_scores import FieldState, field_states
from touchstone.analysis.label_scores import Instead, label_reading
from touchstone.i18n import t

# `quote` leaves no "!" in a label.
_INSTEAD = {f"!{instead.value}": instead for instead in Instead}


def group(*parts: str | Instead) -> str:
    return ":".join(
        quote(part, safe="", errors="replace") if isinstance(part, str) else f"!{part.value}"
        for part in parts
    )


def groups_of(result: Result, answer: Answer) -> list[str]:
    prompt, found = result.pack.prompts.get(answer.key.prompt_id) if result.pack else None, []
    if reading := label_reading(answer, prompt):
        found.append(group("label"))
        for expected, got in reading.confusions:
            found += [group("label", expected), group("label", expected, got), group("given", got)]
    for name, state in field_states(answer, prompt).items():
        found += [group("field", name), group("field", name, state)]
    for given in result.given_cells:
        if given.model != answer.key.model and (standing := standing_of(answer, given)):
            found.append(group("beside", given.model, standing))
    return found


def label_words(label: str | Instead) -> str:
    return label if isinstance(label, str) else t(f"breakdown.instead_{label.value}")


def group_words(word: str) -> str:
    """A word that names no group stays as it was typed."""
    kind, *parts = word.split(":")
    match kind, [label_words(_INSTEAD.get(part) or unquote(part)) for part in parts]:
        case "label", []:
            return t("breakdown.group_label")
        case "label", [expected]:
            return t("breakdown.group_expected", label=expected)
        case "label", [expected, got]:
            return t("breakdown.group_confusion", expected=expected, got=got)
        case "given", [got]:
            return t("breakdown.group_given", label=got)
        case "field", [name]:
            return t("breakdown.group_field", name=name)
        case "field", [name, state] if state in get_args(FieldState):
            return t("breakdown.group_state", name=name, state=t(f"breakdown.state_{state}"))
        case "beside", [than, standing] if standing in get_args(Standing):
            return t(f"replacing.group_{standing}", than=than)
    return word
