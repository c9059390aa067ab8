"""From runs to the paper's table."""

import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from corpusmill.core.scoring.comparing import final_scores
from corpusmill.core.scoring.scores import Score
from corpusmill.workflow.experiments.latex import latex
from corpusmill.workflow.experiments.markdown import markdown
from corpusmill.workflow.experiments.runs import Column
from corpusmill.workflow.experiments.summary import summarise
from corpusmill.workflow.experiments.table import notes, p_value, scores_table
from tests.experiments.scored import run, runs, scored

TEST = Column("the-test", "test", "chrf")
NAMES = [
    *("50% & #1_of {all}", r"$x^2$ ~ \input{nothing}", "[a] <b>c</b> | d", "*e* `f` _g_", "(h)", "--i"),
    *('"Größe" «ą» ș', "λ ο ς Ω", "中文 😀", "1. j", "&amp;"),
]


def rows(summary):
    return [
        [text.words + "*" * text.is_best + "†" * text.is_significant for text in row]
        for row in scores_table(summary).rows
    ]


def said(summary):
    return " ".join(notes(summary))


def test_the_best_and_the_significant_are_marked_and_lower_wer_is_better():
    for metric, best in (("chrf", "far"), ("wer", "base")):
        three = {"base": (10, 11, 12), "near": (10.5, 11.5, 12.5), "far": (20, 21, 22)}
        summary = summarise(
            [each for name in three for each in runs(name, *three[name], metric=metric)], "base"
        )
        assert rows(summary) == [
            ["base", "11.00 ± 1.00" + "*" * (best == "base")],
            ["near", "11.50 ± 1.00"],
            ["far", "21.00 ± 1.00" + "*" * (best == "far") + "†"],
        ]
        assert ("lower is better" in said(summary)) == (metric == "wer")


def test_each_further_variant_raises_the_bar_and_the_table_says_how():
    base, other = runs("base", 10, 11, 12), runs("other", 13, 14, 15)
    alone = summarise([*base, *other], "base")
    several = summarise([*base, *other, *runs("third", 10, 11, 12), *runs("lost", None, None, None)], "base")
    assert several.cells[TEST]["other"].difference.p == pytest.approx(
        3 * alone.cells[TEST]["other"].difference.p
    )
    assert "Holm" in said(several)
    assert "Holm" not in said(alone)


def test_one_seed_is_said_not_to_count_seeds_unless_nothing_is_trained():
    summary = summarise([*runs("one", 10), run("online", None, scored(20)), *runs("three", 1, 2, 3)], "one")
    assert "With one seed for one, the luck of seeds is not counted" in said(summary)
    assert rows(summary)[:2] == [["one", "10.00"], ["online", "20.00*†"]]


def test_a_missing_run_is_not_averaged_away():
    summary = summarise([*runs("base", 10, 11, 12), *runs("lucky", 30, None, 31)], "base")
    assert rows(summary) == [["base", "11.00 ± 1.00"], ["lucky", "missing"]]
    cell = summary.cells[TEST]["lucky"]
    assert (cell.seeds, cell.mean, cell.difference) == (2, None, None)
    assert "lucky, seed 2" in said(summary)
    assert summarise(summary.runs, "lucky").cells[TEST]["base"].difference is None


def point(rate, *dev_and_test, **how):
    return [
        run("v", seed, pair and scored(pair[0], "dev", **how) | scored(pair[1], **how), {"rate": rate})
        for seed, pair in enumerate(dev_and_test)
    ]


@pytest.mark.parametrize(
    ("metric", "chosen"), [("chrf", ["b", "3.00 ± 1.41"]), ("wer", ["a", "90.00 ± 0.00"])]
)
def test_the_grid_is_chosen_by_the_mean_on_dev_among_whole_points(metric, chosen):
    grid = [
        *point("a", (30, 90), (10, 90), metric=metric),
        *point("b", (21, 2), (22, 4), metric=metric),
        *point("c", (99, 50), None, metric=metric),
        *point("d", (1, 50), None, metric=metric),
    ]
    assert rows(summarise(grid, "v")) == [["v", *chosen]]


def test_the_metric_that_chooses_the_best_leg_chooses_the_grid():
    grid = [
        run("v", 1, scored(chrf, "dev") | scored(bleu, "dev", "bleu"), {"rate": rate}, chosen_by="bleu-detok")
        for rate, chrf, bleu in (("a", 50, 20), ("b", 40, 30))
    ]
    assert rows(summary := summarise(grid, "v"))[0][1] == "b"
    assert "best mean BLEU on dev" in said(summary)


def test_scores_by_another_yardstick_are_never_compared():
    base = runs("base", 10, 11, signature="vocab:100|beam:4|data:1")
    summary = summarise([*base, *runs("other", 30, 31, signature="vocab:200|beam:4|data:1")], "base")
    assert rows(summary) == [["base", "10.50 ± 0.71"], ["other", "30.50 ± 0.71"]]
    assert summary.cells[TEST]["other"].difference is None
    assert "vocab:200 against vocab:100" in said(summary)
    grid = [*point("a", (1, 1), signature="vocab:1"), *point("b", (2, 2), signature="vocab:2")]
    assert rows(summarise(grid, "v")) == [["v", "-", "missing"]]


def test_two_ways_to_decode_the_same_models_are_compared_seed_by_seed():
    both = [
        run(f"beam-{beam}", seed, scored(value + gain, signature=f"beam:{beam}|data:1"), trainer="one")
        for beam, gains in ((1, (0, 0, 0)), (4, (2, 2.1, 1.9)))
        for seed, (value, gain) in enumerate(zip((10, 20, 30), gains, strict=True))
    ]
    assert summarise(both, "beam-1").cells[TEST]["beam-4"].is_significant


@pytest.mark.parametrize(
    ("models", "final"),
    [
        ("backward teacher-0 student student-int8 baseline-copy", "student-int8"),
        ("teacher-0 teacher-0-given baseline-copy", "teacher-0"),
        ("teacher-0 teacher-1 teacher-ensemble teacher-1-ctranslate2", "teacher-ensemble"),
        ("jasper jasper-lm baseline-constant", "jasper-lm"),
    ],
)
def test_a_run_is_scored_by_the_end_of_its_chain(models, final):
    scores = [Score("f", "n", model, "c", "test", "m", 1, 1, 1, 1, "") for model in models.split()]
    assert [score.model for score in final_scores(scores)] == [final]


def test_a_p_value_is_not_rounded_across_the_level():
    assert [p_value(p) for p in (0.04999, 0.05001, 0.0002)] == ["0.049", "0.050", "< 0.001"]


@pytest.fixture(scope="module")
def awkward():
    named = [run(name, 1, scored(10 * place), {"a_b": name}) for place, name in enumerate(NAMES)]
    return summarise([*named, *(run(name + "!", 1, None) for name in NAMES)], NAMES[0])


def test_names_stay_text_in_markdown(awkward):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown(awkward))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for parts in inline for part in parts} <= {
        "text",
        "softbreak",
        "strong_open",
        "strong_close",
    }
    assert {*NAMES} <= {"".join(part.content for part in parts) for parts in inline}
    assert not any("list" in token.type for token in tokens)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_with_any_name(awkward, tmp_path):
    (tmp_path / "table.tex").write_text(latex("größe_1", awkward), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\listoftables\input{table}\end{document}"
    )
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert r"50\% \& \#1\_of \{all\}" in (tmp_path / "table.tex").read_text(encoding="utf-8")
