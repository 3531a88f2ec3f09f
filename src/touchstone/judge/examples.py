"""Worked examples that precede each request for a verdict. They are model-written."""

from typing import NamedTuple

from touchstone.pack import Prompt


class Example(NamedTuple):
    prompt: Prompt
    answer: str
    rationale: str
    score: int


def _task(text: str, *green_flags: str, reference: str | None = None) -> Prompt:
    return Prompt(id="example", prompt=text, green_flags=list(green_flags), reference=reference)


# Two answers miss their green flag, since a small judge tends to take a flag for a fact about the answer.
EXAMPLES = {
    "en": [
        Example(
            _task("How many legs has a spider?", "Says eight", reference="Eight"),
            "Spiders have six legs.",
            "It says six legs, but spiders have eight, so it is wrong.",
            1,
        ),
        Example(
            _task("Name a metal, in one word."),
            "Copper",
            "It says copper, which is a metal, in one word.",
            5,
        ),
        Example(
            _task("Why do leaves fall?", "Names the cold"),
            "Boil the rice.",
            "It talks about rice and says nothing about leaves.",
            1,
        ),
        Example(
            _task("Give two tips for sleep."),
            "Keep the room dark.",
            "It gives one sound tip, but two were asked for.",
            3,
        ),
    ],
    "de": [
        Example(
            _task("Wie viele Beine hat eine Spinne?", "Sagt acht", reference="Acht"),
            "Spinnen haben sechs Beine.",
            "Sie nennt sechs Beine, aber Spinnen haben acht, also ist sie falsch.",
            1,
        ),
        Example(
            _task("Nenne ein Metall, in einem Wort."),
            "Kupfer",
            "Sie nennt Kupfer, ein Metall, in einem Wort.",
            5,
        ),
        Example(
            _task("Warum fällt Laub?", "Nennt die Kälte"),
            "Koche den Reis.",
            "Sie spricht von Reis und sagt nichts über Laub.",
            1,
        ),
        Example(
            _task("Gib zwei Schlaftipps."),
            "Verdunkle den Raum.",
            "Sie gibt einen guten Tipp, verlangt waren aber zwei.",
            3,
        ),
    ],
}
