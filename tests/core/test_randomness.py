from corpusmill.core.training.randomness import epoch_order


def test_each_example_is_seen_once_an_epoch_in_an_order_that_follows_seed_and_epoch():
    orders = [tuple(epoch_order(seed, epoch, 33)) for seed, epoch in ((1, 0), (1, 1), (2, 0), (1, 0))]
    assert all(sorted(order) == list(range(33)) for order in orders)
    assert len(set(orders)) == 3
    assert orders[0] == orders[3]
