import pytest

from corpusmill.core.scoring.scores import Score, estimate, ratio, read_scores, write_scores


def test_the_interval_of_a_share_agrees_with_the_normal_approximation():
    value, low, high = estimate(ratio("m", "accuracy", "", [1] * 1200 + [0] * 800, [1] * 2000))
    half = 100 * 1.96 * (0.6 * 0.4 / 2000) ** 0.5
    assert value == pytest.approx(60)
    assert (low, high) == pytest.approx((60 - half, 60 + half), abs=0.25)


def test_a_ratio_is_of_the_sums_and_not_a_mean_of_examples():
    assert estimate(ratio("m", "wer", "", [1, 0], [1, 9]))[0] == pytest.approx(10)


def test_the_table_has_the_fixed_columns_and_reads_back(tmp_path):
    score = Score("speech", "m", "jasper", "dev", "dev", "wer", 4.25, 1.5, 7.0, 180, "a:1|b:2")
    write_scores(tmp_path / "scores.tsv", [score])
    header = (tmp_path / "scores.tsv").read_text().splitlines()[0]
    assert header == "family\tname\tmodel\tcorpus\tsplit\tmetric\tvalue\tlow\thigh\tn\tsignature"
    assert read_scores(tmp_path / "scores.tsv") == [score]
