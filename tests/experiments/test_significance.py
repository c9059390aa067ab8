"""The test of a difference, by simulation and against SciPy."""

import numpy as np
import pytest
from scipy import stats

from corpusmill.workflow.experiments.significance import Seeds, difference, holm

EXAMPLES, RESAMPLES, COMPARISONS = 100, 200, 2000
WEIGHTS = np.random.default_rng(0).multinomial(EXAMPLES, [1 / EXAMPLES] * EXAMPLES, RESAMPLES).T / EXAMPLES


def seeds_of(per_example):
    return Seeds(per_example.mean(axis=1), per_example @ WEIGHTS)


def simulate(of_seeds, of_examples, of_both, truth=0.0, comparisons=COMPARISONS):
    """Three seeds a side. Each noise is given as its standard deviation in one run's score.

    `of_seeds` moves a whole run, for each of the two variants. `of_examples` is how far the examples favour a
    variant whatever its seed. `of_both` is drawn for each run and example.
    """
    random, root = np.random.default_rng(1), EXAMPLES**0.5
    for _ in range(comparisons):
        difficulty = random.normal(0, 5 * root, EXAMPLES)
        variant, baseline = (
            difficulty
            + random.normal(0, spread, (3, 1))
            + random.normal(0, of_examples * root, EXAMPLES)
            + random.normal(0, of_both * root, (3, EXAMPLES))
            for spread in of_seeds
        )
        yield difference(seeds_of(variant + truth), seeds_of(baseline), EXAMPLES)


NOISES = {
    "seeds are the larger noise": ((1, 1), 0.1, 0.1),
    "examples are the larger noise": ((0.05, 0.05), 1, 0.1),
    "each seed gets other examples right": ((0, 0), 0, 1),
    "all alike": ((0.6, 0.6), 0.6, 0.6),
    "one variant is unsteady": ((1.5, 0.1), 0.1, 0.4),
}


@pytest.mark.parametrize("noise", NOISES)
def test_without_a_true_difference_at_most_seven_in_a_hundred_are_significant(noise):
    found = list(simulate(*NOISES[noise]))
    share = np.mean([each.p < 0.05 for each in found])
    print(f"{noise}: {share:.1%}")
    assert 0.01 <= share <= 0.07
    assert all((each.p < 0.05) == (each.low > 0 or each.high < 0) for each in found)


@pytest.mark.parametrize("noise", NOISES)
def test_a_true_difference_of_five_times_the_noise_is_found(noise):
    found = list(simulate(*NOISES[noise], truth=5, comparisons=300))
    share = np.mean([each.p < 0.05 and each.delta > 0 for each in found])
    print(f"{noise}: {share:.1%}")
    assert share >= 0.8
    assert np.mean([each.low < 5 < each.high for each in found]) >= 0.9


def steady(*values):
    """Examples are no noise at all."""
    return Seeds(np.array(values), np.tile(np.array(values)[:, None], RESAMPLES))


def test_with_seeds_as_the_only_noise_it_is_welchs_test_or_for_the_same_models_the_paired_one():
    ours, theirs = [31.0, 33.5, 32.0], [29.0, 31.0, 30.2]
    for same, oracle in (
        (False, stats.ttest_ind(ours, theirs, equal_var=False)),
        (True, stats.ttest_rel(ours, theirs)),
    ):
        found = difference(steady(*ours), steady(*theirs), EXAMPLES, same)
        assert (found.low, found.high, found.p) == pytest.approx(
            (*oracle.confidence_interval(), oracle.pvalue)
        )


def test_with_one_seed_it_is_close_to_the_paired_test_over_examples():
    random = np.random.default_rng(2)
    theirs = random.normal(50, 20, (1, EXAMPLES))
    ours = theirs + random.normal(0.3, 2, (1, EXAMPLES))
    found, oracle = (
        difference(seeds_of(ours), seeds_of(theirs), EXAMPLES),
        stats.ttest_rel(ours[0], theirs[0]),
    )
    assert (found.low, found.high) == pytest.approx(tuple(oracle.confidence_interval()), abs=0.04)


def test_equal_runs_do_not_differ():
    assert difference(steady(3.0, 3.0), steady(3.0, 3.0), EXAMPLES) == (0, 0, 0, 1)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6], 4) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.02, 0.7], 3) == pytest.approx([0.06, 1])
