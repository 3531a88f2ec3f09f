"""What a judge is shown of one answer, by either method: never the reasoning or the model's name."""

import json
from dataclasses import dataclass

from touchstone.pack import Prompt
from touchstone.records import EvalResponse


@dataclass(frozen=True, slots=True)
class Case:
    prompt: Prompt
    answer: str
    system_prompt: str | None = None
    cut_off: bool = False

    @property
    def earlier_turns(self) -> str:
        return "\n".join(f"{turn['role']}: {turn['content']}" for turn in self.prompt.turns[:-1])

    @property
    def setting(self) -> dict[str, str]:
        """What came with the task besides its text, under a heading each."""
        prompt, wanted = self.prompt, self.prompt.response_format
        parts = {
            "Tools on offer": "; ".join(
                f"{t.name} ({t.description})".removesuffix(" ()") for t in prompt.tools
            ),
            "Images": f"{len(prompt.images)}, which you cannot see" if prompt.images else "",
            "Required format": "JSON" if wanted == "json" else json.dumps(wanted) if wanted else "",
        }
        return {heading: text for heading, text in parts.items() if text}


def exchange_text(response: EvalResponse) -> str:
    """All that followed the prompt: the answer, with any tool calls, their results and later turns."""
    steps = response.transcript
    if len(steps) == 1 and not steps[0].tool_calls:
        return steps[0].text
    lines = []
    for step in steps:
        lines += [f"user: {step.follow_up}"] if step.follow_up else []
        lines += [f"assistant: {step.text}"] if step.text.strip() else []
        for call in step.tool_calls:
            lines.append(f"assistant calls {call.name}({call.arguments_text})")
            lines += [] if call.result is None else [f"tool {call.name} returns: {call.result}"]
    return "\n".join(lines)
