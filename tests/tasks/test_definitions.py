"""Megatron-LM's and DPR's definitions, as tables of input and exact value."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import UserError
from corpusmill.core.scoring.scores import estimate
from corpusmill.tasks.classification.examples import statements
from corpusmill.tasks.classification.scoring import measure
from corpusmill.tasks.retrieval import bm25
from corpusmill.tasks.retrieval.answers import has_answer
from corpusmill.tasks.retrieval.data import document
from corpusmill.tasks.retrieval.pools import Pooled
from corpusmill.tasks.retrieval.sampling import blocks, cloze, negatives
from corpusmill.tasks.retrieval.settings import Pools
from corpusmill.tasks.zero_shot.spans import last_words, windows
from corpusmill.tasks.zero_shot.wikitext import detokenize, whole_text


@pytest.mark.parametrize(
    ("question", "option", "statement"),
    [
        ("He is _ .", "tall", "He is tall ."),
        ("Why?", "Rain.", "Why? Rain."),
        ("_  and _ . So", "x", "x and x. So"),
    ],
)
def test_race_statements(question, option, statement):
    assert statements({"question": question, "options": [option]}) == [statement]


def test_qqps_f1_is_of_the_duplicates():
    pairs = [(1, 1), (1, 1), (1, 0), (0, 1), (0, 1), (0, 0), (0, 0), (0, 0), (None, 1)]
    rows = [{"text_a": "a", "text_b": "b", "label": label, "prediction": guess} for label, guess in pairs]
    scores = {(each.model, each.metric): estimate(each)[0] for each in measure(rows, "QQP", 8, None)}
    precision, recall = 2 / 4, 2 / 3
    assert scores == {
        ("fine-tuned", "accuracy"): 62.5,
        ("fine-tuned", "f1"): pytest.approx(200 * precision * recall / (precision + recall)),
        ("baseline-majority", "accuracy"): 62.5,
        ("baseline-majority", "f1"): 0,
    }


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (" = = Career = = \n", " == Career ==\n"),
        (" a 1 @,@ 000 @-@ ton ship ( built 1 @.@ 5 ) . \n", " a 1,000-ton ship (built 1.5).\n"),
        (' he said " hi there " , then left . \n', ' he said "hi there", then left.\n'),
        (" Bob 's dog and Ann 's cat \n", " Bob's dog and Ann's cat\n"),
        (" it was ' good ' \n", " it was'good'\n"),
        (" 30 ° C and N more \n", " 30°C and 1 more\n"),
        (" [ a \n b ] { c } \n \n", " [a\nb] {c}\n\n"),
    ],
)
def test_detokenising(text, plain):
    assert detokenize(text) == plain


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
@pytest.mark.parametrize("last", ["\n", ""])
def test_wikitexts_words_include_newlines_and_doubled_spaces(tmp_path, end, encoding, last):
    (tmp_path / "w").write_bytes(f" \n a  b \n \n c{last}".replace("\n", end).encode(encoding))
    assert whole_text([tmp_path / "w"], "utf-8") == {"text": f"\na  b\n\nc{last}", "words": 6}


def test_wikitext_is_never_scored_with_a_line_left_out(tmp_path):
    (tmp_path / "w").write_bytes(b"a b\nc \xff\n")
    with pytest.raises(UserError, match="w:2: this line is not UTF-8"):
        whole_text([tmp_path / "w"], "utf-8")


def scored(span):
    return span.tokens[span.end - span.scored : span.end]


def test_windows():
    spans = list(windows(list(range(10)), 4, 2))
    assert list(map(scored, spans)) == [[1, 2, 3, 4], [5, 6], [7, 8], [9]]
    assert [span.start for span in spans] == [0, 2, 4, 6]


@given(st.integers(2, 60), st.integers(1, 12), st.integers(0, 12))
def test_each_token_but_the_first_is_scored_once(count, stride, overlap):
    spans = list(windows(list(range(count)), stride + overlap, stride))
    assert [token for span in spans for token in scored(span)] == list(range(1, count))
    assert all(span.scored < span.end - span.start <= stride + overlap + 1 for span in spans)


@pytest.mark.parametrize(
    ("target", "length", "read", "predicted"),
    [
        ("token", 99, "a b\nc", "d"),
        ("word", 99, "a b", " cd"),
        ("word-lm-eval", 99, "a", " b\ncd"),
        ("word", 4, " b", " cd"),
    ],
)
def test_lambadas_targets(target, length, read, predicted):
    (span,) = last_words(["a b\ncd"], target, length, lambda texts: list(map(list, texts)))
    assert ("".join(span.tokens[span.start : -span.scored]), "".join(scored(span))) == (read, predicted)


def test_a_passage_with_nothing_to_read_is_refused():
    with pytest.raises(UserError, match="leaves no token to read"):
        last_words(["a\nb"], "word-lm-eval", 99, lambda texts: list(map(list, texts)))


@pytest.mark.parametrize(
    ("match", "answer", "text", "found"),
    [
        ("string", "cat", "Two cats.", False),
        ("string", "Bob", "It is BOB's.", True),
        ("string", "cafe", "A café.", False),
        ("string", "cafe\u0301", "A caf\xe9.", True),
        ("string", "US", "The U.S.", False),
        ("string", "May 18 , 2018", "on May\xa018, 2018.", True),
        ("string", "a c", "a b c", False),
        ("string", " ", "anything", True),
        ("regex", r"^\d{4}$", "in\n1999\nor so", True),
        ("regex", "CAT", "concatenate", True),
        ("regex", r"\bcat\b", "concatenate", False),
    ],
)
def test_has_answer(match, answer, text, found):
    assert has_answer({"answers": ["zebra", answer], "source": "q:1"}, text, match) is found


@pytest.mark.parametrize(
    ("lengths", "sizes"),
    [([5, 5, 5, 5], [2, 2]), ([5, 5, 5], [3]), ([20, 1, 1, 1], [2, 2]), ([3, 3, 3, 3, 3], [3, 2])],
)
def test_ict_blocks(lengths, sizes):
    sentences = list(map(str, range(len(lengths))))
    found = [block["sentences"] for block in blocks({"title": "T", "sentences": sentences}, 2, lengths, 10)]
    assert list(map(len, found)) == sizes
    assert [sentence for block in found for sentence in block] == sentences


def test_the_query_is_any_sentence_and_stays_one_time_in_ten():
    random = np.random.default_rng(0)
    pairs = [cloze({"title": "T", "sentences": list("abc")}, random, 0.1) for _ in range(3000)]
    assert np.mean([pair["question"] in pair["positive"]["text"] for pair in pairs]) == pytest.approx(
        0.1, abs=0.02
    )
    assert np.mean([pair["question"] == "c" for pair in pairs]) == pytest.approx(1 / 3, abs=0.03)


def test_a_wikitext_articles_title_is_no_sentence():
    assert document({"text": "= Du Fu =\nOne . Two ."}) == {"title": "Du Fu", "sentences": ["One .", "Two ."]}


def test_hard_negatives_are_topped_up_with_ordinary_ones():
    chosen = negatives({"hard_negatives": [1, 2], "negatives": [3, 4]}, 3, np.random.default_rng(0))
    assert sorted(chosen) in ([1, 2, 3], [1, 2, 4])


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        ({}, [7, 3, 0]),
        ({"questions_per_pool": 2}, [4, 1, 0]),
        ({"questions_per_pool": 1}, [2, 0, 0]),
        ({"val_av_rank_hard_neg": 0, "val_av_rank_other_neg": 1}, [3, 2, 0]),
    ],
)
def test_ranks_count_from_zero_lose_ties_and_pass_over_copies_of_the_positive(settings, ranks):
    def example(*texts):
        positive, hard, *others = ({"title": "", "text": text} for text in texts)
        return {"question": "", "positive": positive, "hard_negatives": [hard], "negatives": others}

    examples = [example("3", "5", "1", "4"), example("5.0", "3", "2"), example("9", "0", "5", "5.0")]
    examples[0]["negatives"].append({"title": "", "text": "2"})
    examples[1]["negatives"].append({"title": "", "text": "3.0"})
    pooled = Pooled(examples, Pools(**settings))
    values = np.array([float(passage["text"]) for passage in pooled.passages])
    found = pooled.ranks(lambda rows, columns: np.tile(values[columns], (len(examples[rows]), 1)))
    assert found == ranks


def test_bm25_is_the_same_in_any_parts_and_prefers_the_earlier_of_equals(monkeypatch):
    texts = ["a b", "c", "a a a d", "b a", "e", "d", "a b"]
    passages = [{"title": "", "text": text} for text in texts]
    whole = list(bm25.search(["A b?", "z"], lambda: passages, 5).rows())
    assert [row["places"] for row in whole] == [[0, 3, 6, 2, 1], [0, 1, 2, 3, 4]]
    monkeypatch.setattr(bm25, "SCORED_AT_ONCE", 2)
    assert list(bm25.search(["A b?", "z"], lambda: passages, 5).rows()) == whole
