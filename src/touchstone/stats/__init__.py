"""Intervals, tests and agreement for small samples. Nothing here draws random numbers."""

from touchstone.stats.agreement import Agreement, agreement
from touchstone.stats.intervals import (
    Interval,
    difference_interval,
    mean_interval,
    percentile,
    quantile_interval,
    score_interval,
    wilson_interval,
)
from touchstone.stats.sequences import (
    Bet,
    Item,
    is_shown_above,
    likely_sum,
    sampling_variance,
    total_interval,
)
from touchstone.stats.significance import (
    ALPHA,
    holm,
    padded_p,
    prompts_needed,
    prompts_to_show_mark,
    prompts_to_show_within,
    sign_flip_p,
    sign_test_p,
)

__all__ = [
    "ALPHA",
    "Agreement",
    "Bet",
    "Interval",
    "Item",
    "agreement",
    "difference_interval",
    "holm",
    "is_shown_above",
    "likely_sum",
    "mean_interval",
    "padded_p",
    "percentile",
    "prompts_needed",
    "prompts_to_show_mark",
    "prompts_to_show_within",
    "quantile_interval",
    "sampling_variance",
    "score_interval",
    "sign_flip_p",
    "sign_test_p",
    "total_interval",
    "wilson_interval",
]
