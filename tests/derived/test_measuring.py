"""The filters that set a limit on a measure, as a config asks for them."""

import json
import random
import re

import numpy as np
import pytest
import soundfile

from corpusmill.audit.runs import find_run
from corpusmill.audit.tracing.line_trace import trace_line
from corpusmill.core.errors import UserError
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.filters.limits import Limit
from corpusmill.corpora.filters.spreads import MOST_VALUES, Spreads
from corpusmill.corpora.records import Record
from corpusmill.workflow.config.loading import check_config, resolved_text
from tests.audit.tampering import build, problems
from tests.corpora.reading import built
from tests.report.pages import Page, has_class

NOUNS = (
    "river stone market winter garden letter window mountain village doctor morning kitchen island forest "
    "teacher bridge harvest candle journey soldier painter valley castle shadow orchard meadow sailor lantern"
)
GERMAN = "Der alte Mann ging jeden Morgen mit seinem Hund über die Brücke und kaufte dort frisches Brot. "
WEB = {"format": "jsonl", "path": "web.jsonl"}
PAIRS = {"format": "tsv", "path": "a.tsv", "languages": ["en", "de"]}
CALLS = {"format": "nemo", "path": "calls.jsonl"}


def prose(seed, sentences=12):
    pick = random.Random(seed)
    forms = ("The {} of the {} was near a {} that the {} had {}.", "A {} and a {} went with {} to {} by {}.")
    forms += ("Nobody could say whether {} or {} would be {} before {} met {}.",)
    return "\n".join(pick.choice(forms).format(*pick.sample(NOUNS.split(), 5)) for _ in range(sentences))


@pytest.mark.slow
def test_documents_are_dropped_by_name_and_the_report_shows_each_cut(project):
    question = "Which painter carried a lantern over the old bridge in the coldest winter of his life?"
    texts = [prose(seed) for seed in range(6)]
    texts += [texts[0] + " Again.", "Accept all cookies", GERMAN * 5, f"{prose(7)}\n{question.upper()}"]
    project.write("web.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts) + "{oops\n")
    project.write("exam.txt", f"{question}\n")
    project.config["corpora"]["exam"] = {"format": "lines", "path": "exam.txt"}
    filters = dict.fromkeys(("drop_low_quality", "drop_near_duplicates", "drop_wrong_language"), True)
    web = built(project, "web", **WEB, languages="en", filters=filters | {"decontaminate": "exam"})
    assert [data["text"] for data in web.data] == texts[:6]
    assert [source for source, _ in web.fates] == [f"web.jsonl:{line}" for line in (7, 8, 9, 10)]
    assert [web.fates[n][1] for n in (0, 2, 3)] == ["near_duplicate", "wrong_language", "contaminated"]
    assert built(project, "web.unfiltered").fates == [("web.jsonl:11", "invalid_json")]
    build(project)
    assert problems(project) == []

    page = Page.of(project.results)
    (cut,) = page.find(f"//div[{has_class('spread')}][.//code='near_duplicate']")
    within, outside = (" ".join(side.xpath(".//code/text()")) for side in cut.xpath("./div"))
    assert re.fullmatch(r"web.jsonl:[1-6] web.jsonl:[1-6]", within) and outside == "web.jsonl:7"
    assert "1 of 7 are outside" in cut.text_content()
    assert len(cut.xpath(".//line[@class='limit']")) == 1


@pytest.mark.slow
def test_utterances_are_held_to_their_limits(project):
    time = np.arange(16000) / 16000
    voice = 0.1 * np.random.default_rng(0).laplace(size=16000).clip(-9, 9) * np.sin(4 * np.pi * time)
    clips = {
        None: (voice, "a few words"),
        "too_short": (voice[:2000], "ab"),
        "too_long": (np.tile(voice, 4), "a few words " * 4),
        "too_slow": (voice, "a"),
        "too_fast": (voice, "a few words " * 9),
        "silent": (np.concatenate([voice[:2000], np.zeros(30000)]), "a few words"),
        "clipped": ((30 * voice).clip(-1, 1), "a few words"),
    }
    for name, (samples, _) in clips.items():
        soundfile.write(project.folder / f"{name}.wav", samples, 16000)
    rows = ({"audio_filepath": f"{name}.wav", "text": text} for name, (_, text) in clips.items())
    project.write("calls.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    limits = {"min_duration": 0.5, "max_duration": 3, "max_silence": 0.8, "max_clipping": 0.01}
    limits |= {"min_characters_per_second": 2, "max_characters_per_second": 30}
    calls = built(project, **CALLS, filters=limits, max_dropped=1)
    assert calls.fates == [(f"calls.jsonl:{line}", why) for line, why in enumerate(clips, 1) if why]


@pytest.mark.slow
def test_the_report_measures_length_ratio_and_columns_as_the_filters_do(project):
    rows = [f"{'word ' * n}{n},{'Wort ' * 4}{n},0.{n}" for n in range(1, 10)]
    project.write("a.csv", "\n".join(["en,de,score", *rows]))
    entry = {"format": "csv", "path": "a.csv", "languages": ["en", "de"], "max_dropped": 1}
    entry["columns"] = {key: key for key in ("en", "de", "score")}
    fates = built(project, **entry, filters={"min": {"score": 0.2}, "max_words": 9, "max_ratio": 1.5}).fates
    assert [why for _, why in fates] == ["below_min", "ratio", "ratio", "ratio", "length"]
    cuts = Page.of(project.results).find(f"//div[{has_class('spread')}]")
    nearest = {
        cut.xpath("./figure//code")[0].text: [side.xpath(".//code")[0].text for side in cut.xpath("./div")]
        for cut in cuts
    }
    assert nearest == {
        "below_min": ["a.csv:3", "a.csv:2"],
        "length": ["a.csv:9", "a.csv:10"],
        "ratio": ["a.csv:7", "a.csv:8"],
    }


def test_a_spread_counts_every_value_and_keeps_few():
    limit, spreads, count = Limit("low", "score", 0.25), Spreads(), 3 * MOST_VALUES
    values = np.random.default_rng(0).permutation(count) / count
    batch = Batch.of([Record(f"f:{line}", {"text": "x"}) for line in range(1000)], [""])
    flags = [spreads.flags(limit, some, batch, np.ones(1000, bool)) for some in values.reshape(-1, 1000)]
    assert (np.concatenate(flags) == (values < 0.25)).all()
    ((kept, dropped),) = [(each["kept"], each["dropped"]) for each in spreads.summaries()]
    assert (kept["count"], dropped["count"]) == (45_000, 15_000)
    assert sum(kept["bins"]) + sum(dropped["bins"]) == count // 4
    assert [round(each["value"] * count) for each in (*kept["samples"], *dropped["samples"])] == [
        *(15_000, 15_001, 14_999, 14_998)
    ]


def test_corpora_that_differ_only_in_their_limits_are_read_once():
    corpora = {
        name: PAIRS | {"filters": {"min_similarity": least}} for name, least in (("a", 0.5), ("b", 0.7))
    }
    corpora["c"] = {"from": "a", "apply": "x.py:f", "filters": {"drop_misaligned": True}, "split": {"x": 0.5}}
    config = check_config({"corpora": corpora}, "config")
    assert [config.corpora[name].from_ for name in "abc"] == [["a.unfiltered"]] * 2 + [["c.unfiltered"]]
    assert (config.corpora["c.unfiltered"].apply, config.corpora["c"].apply) == ("x.py:f", None)
    assert "c.x" in config.contents
    assert resolved_text(check_config(config.model_dump(), "again")) == resolved_text(config)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (
            WEB | {"filters": {"drop_misaligned": True}},
            "drop_misaligned: this is for pairs, not for documents",
        ),
        (PAIRS | {"filters": {"drop_low_quality": True}}, "this is for documents, not for sentence pairs"),
        (PAIRS | {"filters": {"max_silence": 0}}, "max_silence: this is for utterances"),
        (CALLS | {"filters": {"drop_near_duplicates": True}}, "this is for texts, not for utterances"),
        (CALLS | {"filters": {"min_duration": 3, "max_duration": 2}}, "3.0 is over `max_duration`"),
        (
            WEB | {"filters": {"drop_wrong_language": True}},
            "languages: `drop_wrong_language` needs the language",
        ),
        (WEB | {"filters": {"decontaminate": ["wab"]}}, "c.filters.decontaminate: there is no corpus 'wab'"),
        ({"from": "web", "filters": {"decontaminate": "web"}}, "'web' is under `from` too"),
        (
            {"from": "web", "filters": {"decontaminate": "c.x"}, "split": {"x": 5}},
            "decontaminate: these corpora",
        ),
        (WEB | {"filters": {"drop_bad_words": "wab"}}, "c.filters.drop_bad_words: there is no corpus 'wab'"),
        (PAIRS | {"filters": {"drop_bad_words": "web"}}, "of documents. Name a `lines` corpus of words"),
        (PAIRS | {"filters": {"similarity": {"model": "x"}}}, "similarity: this is for `min_similarity`"),
        (
            {
                "format": "parallel",
                "path": {code: code for code in ("en", "de", "fr")},
                "filters": {"drop_misaligned": True},
            },
            "drop_misaligned: this compares two languages",
        ),
    ],
)
def test_a_filter_that_cannot_work_is_refused(entry, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_config({"corpora": {"web": WEB, "c": entry}}, "config")


@pytest.mark.parametrize("filters", [{"drop_misaligned": True}, {"max_words": 9, "min_similarity": 0.5}])
def test_a_scored_corpus_is_filtered_only_by_deriving_another(filters):
    def check(test):
        corpora = {
            "raw": PAIRS,
            "read": PAIRS | {"filters": filters},
            "made": {"from": "raw", "filters": filters},
        }
        entry = {"src": "en", "trg": "de", "train": ["raw"], "dev": test}
        check_config({"corpora": corpora, "translation": {"m": entry}}, "config")

    check("made")
    with pytest.raises(UserError, match=f"m.dev: 'read' is scored.*Remove `{next(iter(filters))}`"):
        check("read")


@pytest.mark.slow
def test_a_corpus_that_is_made_in_two_steps_goes_by_its_own_name(project):
    entry = PAIRS | {"filters": {"drop_near_duplicates": True}}
    with pytest.raises(UserError, match=r"corpora\.c\.path: "):
        built(project, **entry)
    project.write(
        "a.tsv", "One two three.\tEins zwei drei.\nFour.\tVier.\nOne, two, three!\tEins, zwei, drei!\n"
    )
    built(project)
    fates = trace_line(find_run(project.results), "c:3").fates
    assert [(fate.step, fate.state) for fate in fates] == [
        ("corpora/c.unfiltered", "kept"),
        ("corpora/c", "dropped"),
    ]
