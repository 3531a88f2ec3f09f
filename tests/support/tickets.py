"""A table of labelled tickets, and a scripted Ollama whose models sort them with a known skill."""

import hashlib
import json
import re

from tests.support.server import Json, ScriptedOllama

LABELS = ("billing", "shipping", "login", "refund")
SIZES_MB = {"tiny": 100, "small": 400, "medium": 1600, "large": 6400}


def tickets(rows, label_of=lambda number: LABELS[number % len(LABELS)]):
    return "text,label\n" + "".join(
        f"Ticket {number} needs help,{label_of(number)}\n" for number in range(rows)
    )


def number_in(chat):
    return int(re.search(r"Ticket (\d+)", chat.last)[1])


def recipe_of(chat):
    """The id that `find` gives to this way of asking."""
    parts = {
        "no-thinking": chat.body.get("reasoning_effort") == "none",
        "examples": any(turn["role"] == "assistant" for turn in chat.body["messages"]),
        "constrained": "response_format" in chat.body,
    }
    return "+".join(filter(parts.get, parts)) or "none"


def luck(*about):
    """A number from 0 to 1 that is the same each time."""
    return int.from_bytes(hashlib.sha256(repr(about).encode()).digest()[:6]) / 2**48


class Sorters(ScriptedOllama):
    """`skills` gives each model's share of right answers, or a share for each recipe and one for "else"."""

    def __init__(self, skills, **options):
        super().__init__(list(skills), **options)
        self.skills, self.enforces, self.answer = skills, True, self.sort
        self.label_of = lambda number: LABELS[number % len(LABELS)]
        tags = [{"name": f"{name}:latest", "size": SIZES_MB.get(name, 0) << 20} for name in skills]
        self.routes["/api/tags"] = lambda _: Json({"models": tags})

    def is_right(self, chat):
        model, recipe = chat.model.removesuffix(":latest"), recipe_of(chat)
        skill = self.skills[model]
        share = skill.get(recipe, skill.get("else")) if isinstance(skill, dict) else skill
        return luck(model, recipe, number_in(chat)) < share

    def sort(self, chat):
        right = self.label_of(number_in(chat))
        label = right if self.is_right(chat) else next(other for other in LABELS if other != right)
        return json.dumps(label) if self.enforces and "response_format" in chat.body else label

    def asked(self, model=None, recipe=None):
        chats = self.seen("answer")
        return [
            c
            for c in chats
            if model in (None, c.model.removesuffix(":latest")) and recipe in (None, recipe_of(c))
        ]
