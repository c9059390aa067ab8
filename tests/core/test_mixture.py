import numpy as np
import pytest

from corpusmill.core.training.mixture import Mixture


@pytest.mark.parametrize(("shares", "in_a_thousand"), [([3, 1], 750), ([1, 2], 333), ([1e-6, 1], 1)])
def test_each_corpus_has_its_share_and_goes_through_whole_epochs(shares, in_a_thousand):
    rows = Mixture(1, [7, 300], shares).take(0, 9000)
    assert np.sum(rows[:1000] < 7) == in_a_thousand
    for own, expected in ((rows[rows < 7], range(7)), (rows[rows >= 7], range(7, 307))):
        assert sorted(own[: len(expected)]) == list(expected)
        assert own[: len(expected)].tolist() != own[len(expected) :][: len(expected)].tolist()


def test_the_stream_opens_anywhere_and_even_a_small_batch_has_the_shares():
    whole = Mixture(1, [7, 300], [3, 1]).take(0, 2400)
    for start in range(0, 2400, 8):
        batch = Mixture(1, [7, 300], [3, 1]).take(start, 8)
        assert (batch.tolist(), np.sum(batch < 7)) == (whole[start : start + 8].tolist(), 6)
    assert Mixture(2, [7, 300], [3, 1]).take(0, 2400).tolist() != whole.tolist()


def test_a_covering_has_every_row_and_not_one_more():
    rows = Mixture(1, [7, 300], [3, 1]).covering()
    assert (len(set(rows)), len(set(rows[:-1]))) == (307, 306)
