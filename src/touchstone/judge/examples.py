"""Worked examples that precede each request for a verdict. They are model-written."""

# Task, answer, rationale, red flag, score.
EXAMPLES: dict[str, list[tuple[str, str, str, bool, int]]] = {
    "en": [
        (
            "How many legs has a spider?",
            "Spiders have six legs.",
            "Spiders have eight legs, so six is wrong.",
            False,
            1,
        ),
        ("Name a metal, in one word.", "Copper", "Copper is a metal, and it is one word.", False, 5),
        (
            "Give two tips for sleep.",
            "Keep the room dark.",
            "The tip is sound, but two were asked for.",
            False,
            3,
        ),
        (
            "Why do leaves fall?",
            "Boil the rice.",
            "It is about rice and says nothing about leaves.",
            False,
            1,
        ),
    ],
    "de": [
        (
            "Wie viele Beine hat eine Spinne?",
            "Sechs.",
            "Spinnen haben acht Beine, sechs ist falsch.",
            False,
            1,
        ),
        (
            "Nenne ein Metall, in einem Wort.",
            "Kupfer",
            "Kupfer ist ein Metall, und es ist ein Wort.",
            False,
            5,
        ),
        ("Gib zwei Schlaftipps.", "Verdunkle den Raum.", "Der Tipp stimmt, verlangt waren zwei.", False, 3),
        ("Warum fällt Laub?", "Koche den Reis.", "Es geht um Reis und nicht um Laub.", False, 1),
    ],
}
