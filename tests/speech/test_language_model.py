"""Reading an ARPA file, and searching with it."""

import bz2
import gzip
import random
from itertools import product

import pytest

from corpusmill.core.errors import UserError
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.evaluate.arpa import rewrite_arpa
from corpusmill.speech.evaluate.language_model import spell
from corpusmill.speech.evaluate.search_weights import USUAL, Errors, Weights, tune
from corpusmill.speech.evaluate.settings import Searching
from tests.project import CHECKOUT, Project, in_environment

ARPA = """\\data\\
ngram 1=4
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.75\tONE\t-0.25
-0.5\tTWO

\\2-grams:
-0.25\t<s> ONE\t-0.125
-0.5\tONE TWO

\\3-grams:
-0.125\t<s> ONE TWO

\\end\\
"""
LETTERS = Labels.given([*" abcdefghijklmnopqrstuvwxyz'"])


def rewritten(folder, content):
    (folder / "lm").write_bytes(content.encode() if isinstance(content, str) else content)
    rewrite_arpa(folder / "lm", folder / "model.arpa")
    return (folder / "model.arpa").read_text()


@pytest.mark.parametrize(
    "content",
    [
        ARPA,
        gzip.compress(ARPA.encode(), mtime=0),
        bz2.compress(ARPA.encode()),
        ARPA.replace("\n", "\r\n").encode("utf-16"),
        "An essay on \\data\\ and\n\\1-grams:\n\n" + ARPA,
        ARPA.replace("\t", "   ").replace("\n\n", "\n").replace("ngram 1=", "ngram  1=   ").rstrip(),
        ARPA.replace("-99", "-inf").replace("-0.5\tTWO", "-5e-1\tTWO\t 0.0000"),
        ARPA.replace("<s> ONE TWO", "<s> ONE TWO\t-0.3"),
    ],
    ids=["plain", "gzip", "bzip2", "windows", "preamble", "spaces", "numbers", "needless back-off"],
)
def test_each_toolkits_form_gives_the_same_model(tmp_path, content):
    assert rewritten(tmp_path, content) == ARPA


BROKEN = {
    "is empty": "",
    "is not an ARPA language model": "one two\n",
    "KenLM's binary format": b"mmap lm http://kheafield.com/code format version 5\n" + bytes(500),
    "gzip file is truncated": gzip.compress(ARPA.encode())[:-20],
    "lm:13: the file is cut short: the header promises 2 2-grams, and there are 1": ARPA.split("-0.5\tONE")[
        0
    ],
    "the file is cut short: it ends before \\end\\": ARPA.replace("\\end\\", ""),
    "lm:12: the header promises 5 1-grams, and there are 4": ARPA.replace("1=4", "1=5"),
    "lm:3: expected 'ngram 2=COUNT'": ARPA.replace("2=2", "2=two"),
    "lm:12: expected \\2-grams:": ARPA.replace("\\2-", "\\4-"),
    "lm:9: expected a log10 probability": ARPA.replace("-0.75", "0.75"),
    "lm:10: expected a log10 probability": ARPA.replace("-0.5\tTWO", "nan\tTWO"),
    "lm:13: expected a log10 probability": ARPA.replace("<s> ONE\t-0.125", "<s> ONE\t-0,125"),
    "lm:14: expected a log10 probability of 0 or less, 2 words": ARPA.replace("-0.5\tONE TWO", "-0.5\tONE"),
    "lm:10: 'ONE' is listed twice": ARPA.replace("\tTWO", "\tONE"),
    "lm:14: 'SIX' is not among the 1-grams": ARPA.replace("\tONE TWO", "\tONE SIX"),
    "lm:17: its context 'TWO ONE' is not a 2-gram": ARPA.replace("<s> ONE TWO", "TWO ONE TWO"),
    "end in a 2-gram that the model lacks, such as 'ONE ONE'": ARPA.replace("<s> ONE TWO", "<s> ONE ONE"),
    "</s> is not a 1-gram": ARPA.replace("</s>", "SIX"),
    "lm:20: there is more after": ARPA * 2,
    "lm:8: the decoder reads up to 6-grams": "\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 8)),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused(tmp_path, message):
    with pytest.raises(UserError) as refusal:
        rewritten(tmp_path, BROKEN[message])
    assert message in str(refusal.value)


def test_words_are_spelt_as_transcripts_are():
    words = ["<s>", "<UNK>", "[noise]", ".", "IT’S", "Café", "twenty-one", "42", "да"]
    spelt = {"IT’S": "it's", "Café": "cafe", "twenty-one": "twenty one"}
    assert spell(words, LETTERS, "lm") == (spelt, ["42", "да"])


@pytest.mark.slow
def test_the_data_step_says_what_the_model_lacks_and_refuses_another_script(tmp_path, capfd):
    project = Project(tmp_path, "speech")
    project.model("speech")["language_model"] = "lm.arpa"
    project.write("lm.arpa", ARPA.replace("TWO", "2"))
    project.build("speech/m/language-model")
    said = capfd.readouterr().err
    assert "the labels cannot spell 1 of the 2 words of lm.arpa, such as '2'" in said
    assert "of dev's words are not in lm.arpa" in said
    words = [word for row in project.rows(tmp_path / "data/dev.jsonl") for word in row["text"].split()]
    counts = project.receipt("speech/m/language-model")["counts"]
    assert (counts["dev_words"], counts["unknown_dev_words"]) == (len(words), len(words) - words.count("one"))

    project.write("lm.arpa", ARPA.replace("TWO", "два").replace("ONE", "один"))
    refusal = project.run("speech", succeeds=False).stderr
    assert "None of the words of lm.arpa, such as 'два', 'один', can be spelt" in refusal
    assert not (project.results / "logs/speech/m/train.log").exists()


def test_the_weights_need_a_language_model(tmp_path):
    project = Project(tmp_path, "speech")
    project.model("speech")["lm_weight"] = 1
    with pytest.raises(UserError, match=r"speech\.m\.lm_weight: this has no effect without `language_model`"):
        project.build()


def test_tuning_walks_beyond_its_grid_and_leaves_a_given_weight_alone():
    def bowl(weights):
        return Errors((weights.lm_weight - 4.25) ** 2 + (weights.word_score - 9.75) ** 2, 0)

    assert tune(bowl, Searching())[0] == Weights(4.25, 9.75)
    best, trials = tune(bowl, Searching(lm_weight=0.1))
    assert (best, {each.lm_weight for each in trials}) == (Weights(0.1, 9.75), {0.1})
    assert tune(lambda weights: Errors(0, 0), Searching())[0] == USUAL
    assert tune(lambda weights: Errors(weights.lm_weight, 0), Searching())[0].lm_weight == 0


def pruned_model(seed):
    """Of a random order, with n-grams left out at random, some of which longer ones need."""
    draw, words = random.Random(seed), ["<s>", "</s>", "A", "B"]
    sections = [[(word,) for word in words]]
    for _ in range(draw.randint(0, 5)):
        longer = [(*start, word) for start, word in product(sections[-1], words[1:])]
        sections.append([ngram for ngram in longer if draw.random() < 0.75])
    counts = "".join(f"ngram {order}={len(section)}\n" for order, section in enumerate(sections, 1))
    body = "".join(
        f"\n\\{order}-grams:\n" + "".join(f"-0.5\t{' '.join(ngram)}\n" for ngram in section)
        for order, section in enumerate(sections, 1)
    )
    return f"\\data\\\n{counts}{body}\n\\end\\\n"


@pytest.fixture(scope="module")
def probed(frameworks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    for seed in range(60):
        source, rewrite = folder / f"{seed}.refused", folder / f"{seed}.accepted"
        source.write_text(pruned_model(seed))
        try:
            rewrite_arpa(source, rewrite)
            source.unlink()
        except UserError:
            rewrite.unlink()
    return in_environment("mindspore", CHECKOUT / "tests/speech/probe_search.py", folder)


def test_kenlm_loads_just_the_pruned_models_that_are_accepted(probed):
    assert probed["loads"] == {"accepted": [True], "refused": [False]}


def test_the_search_finds_the_likeliest_sentence_with_the_blank_anywhere(probed):
    assert probed["found"] == probed["likeliest"]
    assert len(set(probed["found"])) > 5


def test_labels_without_a_space_and_long_recordings_are_searched(probed):
    assert probed["unspaced"] == ["abba", "ab", ""]
    assert probed["long"].split() == ["ab", "a", "abba"] * 700
