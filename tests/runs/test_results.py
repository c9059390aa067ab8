"""What a finished run leaves behind."""

import hashlib
import re
from contextlib import chdir

from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import TRAINERS


def receipts(project):
    return [project.json(path) for path in (project.results / "receipts").rglob("*.json")]


def test_every_receipt_matches_its_files_and_the_chain_is_closed(trained):
    written = {each["path"]: each for receipt in receipts(trained) for each in receipt["outputs"].values()}
    for path, output in written.items():
        for name, digest in output.get("files", {"": output["sha256"]}).items():
            assert hashlib.sha256((trained.results / path / name).read_bytes()).hexdigest() == digest
    read = [each for receipt in receipts(trained) for files in receipt["inputs"].values() for each in files]
    assert len(read) > 50
    assert all(each == written[each["path"]] for each in read)


def test_a_trainers_receipt_says_what_each_leg_ran_on(trained):
    receipt = trained.receipt("speech/m/train")
    assert [leg["step"] for leg in receipt["legs"]] == [40, 80, 120]
    assert {(leg["ran_on"]["lock"]["name"], leg["ran_on"]["threads"]) for leg in receipt["legs"]} == {
        ("mindspore", 2)
    }
    assert receipt["peak_memory_mb"] > 100
    assert receipt["seconds"] > 0


def test_no_result_holds_the_projects_own_path(trained):
    kept = [path for path in trained.results.rglob("*") if path.is_file() and "logs" not in path.parts]
    assert len(kept) > 100
    assert [path for path in kept if str(trained.folder.parent).encode() in path.read_bytes()] == []


def test_the_rules_declare_exactly_the_outputs_that_the_steps_write(finished):
    listed = finished.run("--summary").stdout
    declared = {line.split("\t")[0] for line in listed.splitlines() if line.startswith("results/")}
    with chdir(finished.folder):
        graph = Graph(load_config([]))
    receipts = {f"receipts/{name}.json" for name in graph.steps}
    assert declared == {f"results/{path}" for path in (*graph.producers, *receipts, "report.html")}


def test_every_score_has_an_interval_a_count_and_a_signature(trained):
    scores = trained.scores()
    assert scores == [score for family in TRAINERS for score in trained.scores(f"{family}/m/scores.tsv")]
    assert {(score.family, score.split) for score in scores} == {
        (family, split) for family in TRAINERS for split in ("dev", "test")
    }
    for score in scores:
        assert score.low <= score.value <= score.high
        assert score.n == len(trained.rows(f"{TRAINERS[score.family]}/predictions/{score.corpus}.jsonl"))
        assert re.search(r"\|data:\w{12}\|ci:95\|bs:1000", score.signature)


def test_the_dev_score_is_the_one_that_chose_the_model(trained):
    for family, metric, choose in (
        ("speech", "wer", min),
        ("pretraining", "loss", min),
        ("tasks", "accuracy", max),
    ):
        chosen = choose(leg["metrics"][metric] for leg in trained.receipt(f"{family}/m/train")["legs"])
        dev = next(score for score in trained.scores(f"{family}/m/scores.tsv") if score.metric == metric)
        assert (dev.split, dev.value) == ("dev", round(chosen, 4))


def test_the_run_shows_progress_and_ends_with_scores_and_paths(trained):
    for home in TRAINERS.values():
        progress = (
            rf"\[{home}/train\] step \d+/\d+  loss [\d.]+  learning rate \S+  [\d.]+ steps/s  \dm\d\ds left"
        )
        assert re.search(progress, trained.output)
        assert f"  results/{home}/best\n" in trained.output
    assert re.search(
        r"speech/m +digits-test +test +wer +[\d.]+ +[\d.]+ to [\d.]+ +[\d.]+ \(constant\)", trained.output
    )
