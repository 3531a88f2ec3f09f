"""Do the intervals and the test keep their promises? `python benchmarks/interval_coverage.py`, seeded."""

import random
from itertools import combinations
from statistics import fmean

from rig.report import print_table

from touchstone.stats import ALPHA, holm, mean_interval, score_interval, sign_flip_p

SCORES = (1, 2, 3, 4, 5)
# The percentages of each score. They are made up, to span what judges give.
SHAPES = {
    "uniform": (20, 20, 20, 20, 20),
    "bell": (5, 20, 50, 20, 5),
    "good": (2, 5, 13, 40, 40),
    "crowded at 5": (1, 2, 4, 13, 80),
    "5 with rare disasters": (5, 0, 0, 0, 95),
    "all or nothing": (40, 0, 0, 0, 60),
    "nearly always 4": (0, 0, 4, 92, 4),
    "poor": (60, 25, 10, 4, 1),
}
SIZES = (10, 24, 100)
INTERVAL_TRIALS, TEST_TRIALS = 4000, 1000
VARIANTS, PROMPTS = 6, 24


def coverage(chance, weights, size):
    """How often the padded interval, and the plain t interval, hold the true mean."""
    truth, padded, plain = fmean(SCORES, weights), 0, 0
    for _ in range(INTERVAL_TRIALS):
        scores = chance.choices(SCORES, weights, k=size)
        (low, high), (plain_low, plain_high) = score_interval(scores), mean_interval(scores, 1, 5)
        padded += low <= truth <= high
        plain += plain_low <= truth <= plain_high
    return padded / INTERVAL_TRIALS, plain / INTERVAL_TRIALS


def false_positives(chance, weights):
    """Among identical variants: the share of pairs, and of runs without and with Holm, that differ."""
    pairs, uncorrected, corrected = [], [], []
    for _ in range(TEST_TRIALS):
        variants = [chance.choices(SCORES, weights, k=PROMPTS) for _ in range(VARIANTS)]
        p_values = [
            sign_flip_p([x - y for x, y in zip(a, b, strict=True)]) for a, b in combinations(variants, 2)
        ]
        pairs += [p < ALPHA for p in p_values]
        uncorrected.append(min(p_values) < ALPHA)
        corrected.append(min(holm(p_values)) < ALPHA)
    return fmean(pairs), fmean(uncorrected), fmean(corrected)


def print_shares(head, shares, worst):
    rows = shares | {"**worst**": list(map(worst, zip(*shares.values(), strict=True)))}
    print_table(["Scores", *head], ([name, *(f"{s:.1%}" for s in row)] for name, row in rows.items()))


def main():
    chance = random.Random(1)
    print(f"Coverage of a 95% interval, in {INTERVAL_TRIALS:,} trials each\n")
    print_shares(
        [f"{method}, {size} prompts" for size in SIZES for method in ("Ours", "Plain t")],
        {name: [s for size in SIZES for s in coverage(chance, w, size)] for name, w in SHAPES.items()},
        min,
    )
    print(f"\nFalse positives among {VARIANTS} identical variants, {PROMPTS} prompts, {TEST_TRIALS:,} runs\n")
    print_shares(
        ["One pair", "Any pair, without Holm", "Any pair, with Holm"],
        {name: false_positives(chance, weights) for name, weights in SHAPES.items()},
        max,
    )


if __name__ == "__main__":
    main()
