from corpusmill.core.randomness import batch_indices


def test_each_example_is_seen_once_an_epoch_in_a_new_order():
    stream = [index for step in range(10) for index in batch_indices(1, step, 7, 35 - 2)]
    first, second = stream[:33], stream[33:66]
    assert sorted(first) == sorted(second) == list(range(33))
    assert first != second


def test_another_seed_gives_another_batch():
    assert batch_indices(1, 500, 8, 100) != batch_indices(2, 500, 8, 100)
