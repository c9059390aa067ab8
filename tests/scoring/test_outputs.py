"""One run of other systems' outputs in every family, against the field's own scorers."""

import shutil

import jiwer
import pytest
from sacrebleu.metrics import BLEU, CHRF
from sklearn.metrics import f1_score

from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying.verify import verify
from corpusmill.core.io.digests import digest_file
from tests.audit.tampering import audit, edit, forge, problems, verified
from tests.project import Project
from tests.report.pages import Page
from tests.scoring import systems
from tests.sharing import made_once

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scored(tmp_path_factory, worker_id):
    def run(folder):
        project = Project(folder)
        for add in (systems.with_translations, systems.with_transcripts, systems.with_tasks):
            add(project)
        done = project.run()
        return done.stdout + done.stderr

    folder, output = made_once(tmp_path_factory, worker_id, "outputs", run)
    project = Project(folder)
    project.output = output
    return project


def figures(project, home, corpus):
    own = (each for each in project.scores(f"{home}/scores.tsv") if each.model == "outputs")
    return {each.metric: each for each in own if each.corpus == corpus}


def values(project, home, corpus):
    return {metric: each.value for metric, each in figures(project, home, corpus).items()}


@pytest.mark.parametrize(
    ("corpus", "rows"),
    [
        ("files", [0, 2, 3, 4, 5]),
        ("table", [0, 2, 3, 4, 5]),
        ("table[source=pets]", [0, 2]),
        ("table[source=<b>wild</b>]", [3, 5]),
        ("table[source=]", [4]),
    ],
)
def test_translations_have_sacrebleus_scores_and_signatures_with_two_references(scored, corpus, rows):
    hypotheses, *references = (
        [texts[row] for row in rows] for texts in (systems.ONLINE, systems.FIRST, systems.SECOND)
    )
    found = figures(scored, "translation/online", corpus)
    for name, metric in {"chrf": CHRF(), "bleu": BLEU(), "chrf++": CHRF(word_order=2)}.items():
        assert found[name].value == pytest.approx(metric.corpus_score(hypotheses, references).score, abs=1e-4)
        assert found[name].signature.startswith(f"{metric.get_signature()}|data:")
        assert found[name].n == len(rows)
    assert "nrefs:2|" in found["bleu"].signature


def test_a_clean_file_and_one_from_windows_give_the_same_and_dev_may_lack_the_column(scored):
    files, table = (figures(scored, "translation/online", corpus)["chrf++"] for corpus in ("files", "table"))
    assert (files.split, table.split) == ("dev", "test")
    assert (files.value, files.low, files.high, files.signature) == (
        table.value,
        table.low,
        table.high,
        table.signature,
    )
    assert "'files' has no column 'source'" in scored.output


def test_transcripts_are_normalised_and_scored_by_a_field_of_the_manifest(scored):
    said, heard = ["one two", "three", "four five", "nine"], ["one two", "tree", "four", ""]
    for corpus, rows in {
        "digits": slice(4),
        "digits[accent=x]": slice(2),
        "digits[accent=y]": slice(2, 4),
    }.items():
        wanted = {
            "wer": 100 * jiwer.wer(said[rows], heard[rows]),
            "cer": 100 * jiwer.cer(said[rows], heard[rows]),
        }
        assert values(scored, "speech/cloud", corpus) == pytest.approx(wanted, abs=1e-4)
    whole, speaker = (
        figures(scored, "speech/cloud", name)["wer"] for name in ("digits", "digits[speaker=m7]")
    )
    assert (speaker.low, speaker.high) == (whole.low, whole.high)
    assert whole.low < whole.value < whole.high


def test_labels_passages_and_last_words_are_scored_by_their_tasks(scored):
    labels, answers = (
        ["billing", "login", "billing", "refund", "login"],
        ["billing", "login", "", "other", "billing"],
    )
    macro_f1 = 100 * f1_score(labels, answers, average="macro")
    assert values(scored, "tasks/llm", "tickets") == pytest.approx(
        {"accuracy": 40, "macro_f1": macro_f1}, abs=1e-4
    )
    assert "guesses.txt:5: 'other' is none of the labels" in scored.output
    by_genre = [
        values(scored, "tasks/nli", f"nli{group}")["accuracy"]
        for group in ("", "[genre=mail]", "[genre=news]")
    ]
    assert by_genre == pytest.approx([200 / 3, 100, 50], abs=1e-4)
    assert values(scored, "tasks/search", "questions") == {"top_1": 50, "top_2": 100}
    assert values(scored, "tasks/last", "stories") == {"accuracy": 50}


def test_no_step_has_a_framework_and_the_file_is_a_raw_input(scored):
    assert {scored.receipt(step)["plan"]["environment"] for step in scored.receipt_states()} == {None}
    origin = audit(scored, "trace", "speech/cloud/scores.tsv", "--corpus", "digits[accent=x]")
    raw = {file["path"]: file["sha256"] for step in origin["steps"] for file in step["raw"]}
    assert (origin["agrees"], raw["heard.txt"]) == (True, digest_file(scored.folder / "heard.txt"))
    fates = audit(scored, "trace", "b.de:3")["fates"]
    assert fates[0]["record"]["further_references"] == {"de": [systems.SECOND[2]]}
    assert "scored" in [fate["state"] for fate in fates]


def test_an_experiment_compares_whole_corpora_alone(scored):
    rows = [
        line.split("\t")
        for line in (scored.results / "experiments/e/summary.tsv").read_text().splitlines()[1:]
    ]
    assert {row[1] for row in rows} == {"files", "table"}
    copy = [row for row in rows if row[0] == "copy"]
    assert [row[3] for row in copy] == ["chrf", "bleu", "chrf++"]
    assert all(float(row[7]) < 0 for row in copy)
    assert "table[" not in scored.output


def test_the_report_has_a_row_for_each_value_as_text(scored):
    page = Page.written(scored.results)
    wild = figures(scored, "translation/online", "table[source=<b>wild</b>]")["chrf"]
    shown = ["<b>wild</b>", "2", f"{wild.value:.2f}", f"{wild.low:.2f} \N{EN DASH} {wild.high:.2f}"]
    assert shown in [row[:4] for row in page.rows("scores")]
    assert not [row for row in page.rows("scores") if "[" in row[0]]
    assert "better on 1, worse on 4" in page.source  # Each is held to its nearest reference.
    assert "could not be read" not in page.source


def test_the_audit_recomputes_every_score_also_in_a_crate_and_sees_a_forged_group(scored, tmp_path):
    project = Project(tmp_path / "copy")
    shutil.copytree(scored.folder, project.folder, dirs_exist_ok=True)
    checked = verified(project)
    assert (checked.problems, checked.checked["scores"]) == ([], len(project.scores()))
    audit(project, "export", "--output", tmp_path / "crate", "--withhold", "nli")
    in_crate = verify(find_run(tmp_path / "crate"))
    assert (in_crate.problems, in_crate.checked["scores"]) == (
        [],
        sum(s.name != "nli" for s in project.scores()),
    )
    assert [path.stem for path in (tmp_path / "crate").glob("[st][pa]*/*/data/columns/*")] == ["digits"]
    edit(project.results / "tasks/nli/scores.tsv", "\t50.0000\t", "\t90.0000\t")
    forge(project, "tasks/nli/score")
    assert ("wrong_score", "tasks/nli/score", "tasks/nli/scores.tsv") in problems(project)
