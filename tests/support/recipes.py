"""A labelled pack with a recipe, whose texts are awkward to quote."""

import json

from tests.support.commands import pack

TEXTS = ['My "card" is gone', "refund", "Où est\nmon {{argent}} ?", "It's late", "Pay $HOME", "A \\ B"] * 5
ROWS = [(f"{text} {n}" if n > 1 else text, ("lost", "refund")[n % 2]) for n, text in enumerate(TEXTS)]
ENUM = {"type": "string", "enum": ["lost", "refund"]}
RECIPE = {
    "id": "recipe",
    "system_prompt": ' Say lost or refund.\n\n{{ .Prompt }} stays "text"',
    "examples": [
        {"prompt": "Stolen!\n# really", "answer": '"lost"'},
        {"prompt": "Back", "answer": '"refund"'},
    ],
    "response_format": ENUM,
    "thinking": False,
}


def labelled(*variants, rows=ROWS, **top):
    prompts = [{"prompt": text, "checks": [{"type": "label", "value": label}]} for text, label in rows]
    return pack(*prompts, labels=["lost", "refund"], prompt_variants=variants, **{"pass_mark": 80} | top)


def answer_rightly(server, rows=ROWS):
    longest_first = sorted(rows, key=lambda row: -len(row[0]))
    server.answer = lambda chat: json.dumps(next(label for text, label in longest_first if text in chat.last))
