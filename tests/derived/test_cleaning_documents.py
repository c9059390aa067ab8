"""Faults that are planted among documents of each format, and among other records, as a config drops them."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.corpora.filters.quality import LIMITS
from corpusmill.report.reasons import _reasons
from tests.corpora.prose import ARTICLE, GERMAN, made_up
from tests.corpora.reading import built
from tests.corpora.test_quality import BANNER

QUESTION, PREMISE = "who built the mill at Oakford", " ".join(made_up(20, seed=1))
SENTENCE = "Sie hofft, dass das Dach noch vor dem Winter ausgebessert wird."
HELD_OUT = {
    "questions": ("dpr-questions", f"{QUESTION}\t['a']\n"),
    "nli": ("mnli", f"sentence1\tsentence2\tgold_label\n{PREMISE}\tIt is.\tneutral\n"),
    "pairs": ("tsv", f"en\tde\nThank you.\t{SENTENCE}\n"),
}


def prose(seed):
    draw = random.Random(seed)
    lines = (ARTICLE.replace(".", "").lower().split() for _ in range(8))
    return "\n".join(" ".join(draw.sample(words, 14)).capitalize() + "." for words in lines)


DOCUMENTS = [
    (ARTICLE, None),
    *((f"{prose(seed)} Thank you. It is.", None) for seed in range(4)),
    (ARTICLE.replace("Sundays", "Mondays"), "near_duplicate"),
    (BANNER, "policy_notice"),
    ("Buy cheap watches now! " * 30, "few_stop_words"),
    (GERMAN, "wrong_language"),
    (f"{prose(5)} Who built the mill at Oakford?", "contaminated"),
    (f"{prose(6)} {PREMISE[12:].upper()}.", "contaminated"),
    (f"{prose(7)}\n{SENTENCE.replace(',', ' ,')}", "contaminated"),
    (prose(7), None),  # Only a document that is kept makes a later one a copy.
]


def write(project, form, texts):
    """Returns the corpus's further keys."""
    if form == "parquet":
        pq.write_table(pa.table({"content": texts}), project.folder / "web")
        return {"columns": {"text": "content"}}
    shapes = {
        "text": "{}\n\n".format,
        "wikitext": " \n = Mill = \n \n {} \n".format,
        "jsonl": lambda text: json.dumps({"text": text}) + "\n",
    }
    project.write("web", "".join(map(shapes[form], texts)))
    return {}


def hold_out(project, *names):
    for name in names:
        form, content = HELD_OUT[name]
        project.write(f"{name}.tsv", content)
        languages = {"languages": ["en", "de"]} if form == "tsv" else {}
        project.config["corpora"][name] = {"format": form, "path": f"{name}.tsv", **languages}
    return {"decontaminate": list(names)}


@pytest.mark.slow
def test_each_planted_document_is_dropped_for_its_fault_in_every_format(project):
    filters = dict.fromkeys(("drop_low_quality", "drop_near_duplicates", "drop_wrong_language"), True)
    entry = {"path": "web", "languages": ["en"], "max_dropped": 0.6}
    entry["filters"] = filters | hold_out(project, *HELD_OUT)
    for form in ("text", "jsonl", "parquet", "wikitext"):
        web = built(project, format=form, **entry, **write(project, form, [text for text, _ in DOCUMENTS]))
        kept = [data["text"].removeprefix("= Mill =\n") for data in web.data]
        assert [why for _, why in web.fates] == [why for _, why in DOCUMENTS if why], form
        assert kept == [text for text, why in DOCUMENTS if not why], form


@pytest.mark.slow
def test_a_pair_is_dropped_for_either_side_and_is_a_copy_only_by_both(project):
    one, two, three = (" ".join(made_up(30, seed)) for seed in (2, 3, 4))
    rows = [
        (one, two),
        (one, three),
        (f"{one} too", two),
        ("New.", f"Ja. {SENTENCE}"),
        ("Thank you.", "Danke."),
    ]
    project.write("a.tsv", "".join(f"{en}\t{de}\n" for en, de in rows))
    filters = {"drop_near_duplicates": True} | hold_out(project, "pairs")
    pairs = built(project, format="tsv", path="a.tsv", languages=["en", "de"], filters=filters)
    assert pairs.fates == [("a.tsv:3", "near_duplicate"), ("a.tsv:4", "contaminated")]


@pytest.mark.slow
def test_a_list_of_bad_words_is_a_corpus_whose_changes_count(project):
    write(project, "text", [ARTICLE, GERMAN, prose(1).replace("mill", "barn")])
    project.config["corpora"]["words"] = {"format": "lines", "path": "words.txt"}
    entry = {"format": "text", "path": "web", "filters": {"drop_bad_words": "words"}}
    for words, source in (("\ufeffTHE MILL\r\n\r\nmühl\r\n", "web:1"), ("Mühle\n", "web:6")):
        project.write("words.txt", words)
        assert built(project, **entry).fates == [(source, "bad_words")]


@pytest.mark.slow
def test_the_ledger_names_a_language_that_cannot_be_checked(project):
    write(project, "text", [ARTICLE])
    web = built(project, format="text", path="web", languages=["ckb"], filters={"drop_wrong_language": True})
    assert (web.ledger["kept"], web.ledger["unchecked"]) == (1, ["ckb"])


def test_the_report_has_words_for_each_rule():
    assert LIMITS.keys() <= _reasons().keys()
