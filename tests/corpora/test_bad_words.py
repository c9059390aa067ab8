import pytest

from corpusmill.corpora.filters.bad_words import BadWords

LISTED = ["darn", "Dog breath", "r&b", "l'âne", "Straße", "İt", "笨蛋", "ばか", "โง่", "👎", "\u200b", ""]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Darn, darn DARN!", 3),
        ("darned socks, undarn, dar n, darn2", 0),
        ("da\xadrn and \uff44\uff41\uff52\uff4e", 2),
        ("dog\nbreath", 1),
        ("a dog. Breath, dogbreath", 0),
        ("R&B, r &amp; b", 2),
        ("our b side", 0),
        ("L\u2019a\u0302ne", 1),
        ("l'ane", 0),
        ("STRASSE, it", 2),
        ("你这个笨蛋啊darn", 2),
        ("笨。蛋", 0),
        ("おばかさん", 1),
        ("คนโง่มาก", 1),
        ("no👎\ufe0f", 1),
        ("", 0),
    ],
)
def test_a_listed_word_counts_where_it_stands_whole(text, count):
    assert BadWords(LISTED).measure([[text]]) == [count]


def test_each_text_of_a_record_counts_and_no_phrase_spans_two():
    assert BadWords(LISTED).measure([["darn dog", "breath darn"], [], ["fine"]]) == [2, 0, 0]
