"""The results of a pack's checks on a run's answers."""

from touchstone.bundle import Bundle
from touchstone.pack import Attempt, CheckResult
from touchstone.records import AnswerKey


def check_answers(bundle: Bundle) -> dict[AnswerKey, tuple[CheckResult, ...]]:
    """For every answer that has checks, in the pack's order. Only one text is held at a time."""
    if bundle.pack is None or bundle.pack_is_substitute:
        return {}
    prompts = {id_: prompt for id_, prompt in bundle.pack.prompts.items() if prompt.checks}
    keys = [
        key
        for key, stored in bundle.answers.items()
        if key.prompt_id in prompts and stored.outcome in ("answered", "empty")
    ]
    results = {}
    for key, response in bundle.full_responses(keys):
        prompt = prompts[key.prompt_id]
        attempt = Attempt(prompt, response.response_text, response.tool_calls, response.ending == "max_steps")
        results[key] = tuple(check.run(attempt) for check in prompt.checks)
    return results
