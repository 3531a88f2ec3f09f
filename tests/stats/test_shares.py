"""Intervals and tests where a check function gives each prompt a share."""

import random

import pytest

from touchstone.stats import ALPHA, padded_p, wilson_interval


@pytest.mark.parametrize("prompts", [10, 30, 100])
@pytest.mark.parametrize(("usual", "failing"), [(0.95, 0.05), (0.8, 0.2), (0.5, 0)])
def test_wilsons_interval_covers_the_mean_of_shares(prompts, usual, failing):
    draw = random.Random(1).random
    intervals = (
        wilson_interval(sum(usual * (draw() >= failing) for _ in range(prompts)), prompts) for _ in range(500)
    )
    assert sum(low <= usual * (1 - failing) <= high for low, high in intervals) >= 0.95 * 500


@pytest.mark.parametrize("prompts", [10, 20, 60, 150])
@pytest.mark.parametrize("rare", [0.02, 0.05, 0.2])
def test_slight_wins_that_a_rare_loss_cancels_are_seldom_a_lead(prompts, rare):
    draw = random.Random(2).random
    samples = ([100 * (rare - (draw() < rare)) for _ in range(prompts)] for _ in range(500))
    assert sum(padded_p(gaps, 100) < ALPHA for gaps in samples) <= 0.08 * 500
