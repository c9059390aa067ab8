import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.speech.model.batches import Buckets
from tests.speech.made_up import SHAPE, random_batches


@given(
    st.lists(st.integers(1, 500), min_size=1, max_size=80),
    st.integers(1, 12),
    st.none() | st.integers(1, 2000),
    st.integers(0, 3),
)
def test_an_epoch_has_each_utterance_once_in_batches_that_fit(lengths, size, frames, epoch):
    lengths = np.array(lengths, np.int32)
    buckets = Buckets(1, lengths, size, frames)
    batches = [buckets.batch(epoch * len(buckets) + place) for place in range(len(buckets))]
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert 1 <= len(batch) <= size
        assert len(batch) == 1 or frames is None or len(batch) * lengths[batch].max() <= frames


@given(
    st.lists(st.integers(1, 500), min_size=1, max_size=30),
    st.integers(1, 6),
    st.none() | st.integers(1, 2000),
)
def test_the_hardest_batch_is_the_largest_that_training_draws(lengths, size, frames):
    lengths = np.array(lengths, np.int32)
    buckets = Buckets(1, lengths, size, frames)
    batches = map(buckets.batch, range(40 * len(buckets)))
    *drawn, hardest = (len(batch) * lengths[batch].max() for batch in (*batches, buckets.hardest()))
    assert hardest == max(drawn)


def test_the_hardest_batch_has_its_utterances_at_their_slowest(tmp_path):
    batches = random_batches(tmp_path)
    hardest = batches.hardest()
    assert hardest.features.size == max(batches.at(position).features.size for position in range(200))
    assert (hardest.features >= 0).all()


def test_a_thousand_hours_take_little_memory_and_little_padding_from_any_position():
    lengths = np.random.default_rng(0).integers(100, 1700, 400_000, np.int32)
    tracemalloc.start()
    buckets = Buckets(1, lengths, 32, None)
    batches = [lengths[buckets.batch(10**9 + place)] for place in range(200)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * len(lengths)
    assert sum(batch.sum() for batch in batches) > 0.9 * sum(len(batch) * batch.max() for batch in batches)
    assert min(map(len, batches)) >= 31


def test_each_epoch_and_seed_mixes_the_batches_anew():
    def epoch(seed, number):
        buckets = Buckets(seed, np.arange(100, 400, dtype=np.int32), 8, None)
        return {frozenset(buckets.batch(number * len(buckets) + place)) for place in range(len(buckets))}

    assert not epoch(1, 0) & epoch(1, 1)
    assert not epoch(1, 0) & epoch(2, 0)


def test_a_batch_depends_on_the_seed_and_its_position_alone(tmp_path):
    used = random_batches(tmp_path / "a")
    *_, last = map(used.at, range(20))
    np.testing.assert_equal(random_batches(tmp_path / "b").at(19), last)
    assert not np.array_equal(random_batches(tmp_path / "c", seed=2).at(19).features, last.features)


def test_speeds_are_drawn_evenly_and_masks_keep_to_their_widths(tmp_path):
    slow, masked_mels, masked_shares = [], set(), []
    for batch in map(random_batches(tmp_path).at, range(100)):
        for features, frames in zip(batch.features[:, :, 0], batch.frames, strict=True):
            slow.append(features.sum() > 0)
            assert not features[:, 2 * frames :].any()
            own = features[:, : 2 * frames - 1] == 0
            masked_mels.add(int(own.all(axis=1).sum()))
            masked_shares.append(own.all(axis=0).mean())
    assert np.mean(slow) == pytest.approx(0.5, abs=0.1)
    assert masked_mels == {0, 1, 2}
    assert 0.12 < max(masked_shares) < 0.21


def test_dropout_drops_its_share_and_all_padding(tmp_path):
    dropped = []
    for batch in map(random_batches(tmp_path).at, range(20)):
        assert len(batch.picks) == sum(layer.channels for layer in SHAPE.layers)
        for units, frames in zip(batch.patterns[:, batch.picks, 0], batch.frames, strict=True):
            assert (units[:, frames:] < 0).all()
            dropped += (units[:, :frames] < 0.25).ravel().tolist()
    assert np.mean(dropped) == pytest.approx(0.25, abs=0.01)
