"""The confidence sequence holds at every look, whatever the guesses are worth."""

import random
from itertools import permutations

import pytest

from touchstone.stats import Bet, Item, is_shown_above, likely_sum, total_interval


def items(values, guesses, drawn):
    pairs = enumerate(zip(values, guesses, strict=True))
    return [Item(1, 5, guess, value if at < drawn else None) for at, (value, guess) in pairs]


@pytest.mark.parametrize("drawn", [1, 3, 5])
def test_a_bet_against_the_true_total_is_fair(drawn):
    rows = [(5, 5), (5, 2), (1, 5), (4, 3), (2, 1), (5, 4)]
    capitals = [
        Bet(items(*zip(*order, strict=True), drawn), drawn).capital(22) for order in permutations(rows)
    ]
    assert sum(capitals) / len(capitals) == pytest.approx(1)


@pytest.mark.parametrize("guess", [lambda value: value, lambda value: 6 - value, lambda _: 5])
def test_skewed_scores_are_covered_at_every_look(guess):
    chance, values, missed = random.Random(1), [5] * 25 + [1] * 5, 0
    for _ in range(100):
        chance.shuffle(values)
        looks = [(items(values, map(guess, values), drawn), drawn) for drawn in range(1, 30, 2)]
        both_ways = [((seen, n, 130), ([i.mirrored for i in seen], n, -130)) for seen, n in looks]
        missed += any(Bet(seen, n).capital(total) >= 40 for look in both_ways for seen, n, total in look)
    assert missed <= 5


def test_good_guesses_narrow_it_and_useless_ones_hardly_widen_it():
    chance = random.Random(2)
    values, noise = ([chance.choice((1, 5)) for _ in range(150)] for _ in range(2))
    found = [total_interval(items(values, guesses, 40), 40, 0.05) for guesses in (values, [3] * 150, noise)]
    good, alone, useless = (high - low for low, high in found)
    assert all(low <= sum(values) <= high for low, high in found)
    assert good < 0.75 * alone < useless < 1.1 * alone


def test_a_bias_is_taken_out_and_right_guesses_stay():
    values = [2, 4, 3, 1, 4, 2, 3, 4]
    for guesses in (values, [value + 1 for value in values]):
        seen = items(values, guesses, 5)
        assert likely_sum(seen[:5], seen[5:]) == pytest.approx(9)


@pytest.mark.parametrize("rows", [[1] * 36 + [0] * 4, [0.1] * 38 + [-1] * 2, [-1, 0, 0, 1] * 10])
def test_a_mean_at_the_bar_is_rarely_shown_above_it_at_any_look(rows):
    chance, bar, wrong = random.Random(3), sum(rows) / len(rows), 0
    for _ in range(200):
        order = tuple(chance.sample(rows, len(rows)))
        wrong += any(is_shown_above(order[:n], bar, min(rows), len(rows), 0.2) for n in range(len(rows) + 1))
    assert wrong <= 0.2 * 200


def test_being_shown_above_agrees_with_the_bet():
    chance, found = random.Random(4), []
    for _ in range(300):
        count, bar = chance.randint(2, 40), chance.uniform(1, 5)
        values, drawn = chance.choices((1, 2, 4.5, 5), (1, 1, 3, 3), k=count), chance.randint(0, count)
        found.append(is_shown_above(tuple(values[:drawn]), bar, 1, count, 0.05))
        assert found[-1] == (Bet(items(values, [3] * count, drawn), drawn).capital(bar * count) >= 20)
    assert 50 < sum(found) < 250
