"""`corpusmill clean` frees what no target needs, and nothing else."""

import os
from contextlib import chdir

import pytest
from filelock import FileLock

from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying.verify import verify
from corpusmill.cli.clean import clean
from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_text
from corpusmill.core.provenance.lineage import RESOLVED, write_outline
from corpusmill.workflow.clean.surplus import Surplus, sizes
from corpusmill.workflow.config.loading import load_config, resolved_text
from corpusmill.workflow.graph import Graph
from tests.project import TRAINERS
from tests.runs.outcomes import assert_plain
from tests.runs.small_disk import small_disk

TEACHER = f"{TRAINERS['translation']}/train"


def files(project):
    found = (path.relative_to(project.results) for path in project.results.rglob("*") if not path.is_dir())
    return {str(path) for path in found if path.parts[0] != ".locks"}


def freed_by_clean(project, deletes=True):
    before = files(project)
    project.save_config()
    with chdir(project.folder):
        clean([], deletes)
    return before - files(project)


def as_if_run(project):
    """What the driver notes of a config as it starts."""
    project.save_config()
    with chdir(project.folder):
        config = load_config([])
        write_text(project.results / RESOLVED, resolved_text(config))
        write_outline(config.folder, Graph(config).steps)


def folders(paths, depth):
    return {"/".join(path.split("/")[:depth]) for path in paths}


@pytest.fixture
def outgrown(project):
    """The corpus `old` was read, and the config no longer has it."""
    project.write("old.jsonl", '{"text": "A line."}\n')
    project.config["corpora"]["old"] = {"format": "jsonl", "path": "old.jsonl"}
    project.build("corpora/old")
    as_if_run(project)
    del project.config["corpora"]["old"]
    return project


def test_a_removed_step_goes_whole_once_the_config_has_run_and_only_when_asked(outgrown, capsys):
    mine = outgrown.write("results/corpora/old/notes.txt", "Mine.")
    assert freed_by_clean(outgrown) == set()
    assert "such as corpora/old" in capsys.readouterr().out
    as_if_run(outgrown)
    size = sum(path.stat().st_size for path in outgrown.results.rglob("*") if is_olds(path, mine))
    assert freed_by_clean(outgrown, deletes=False) == set()
    assert f"this frees {size / 1000:.1f} kB" in capsys.readouterr().out
    freed_by_clean(outgrown)
    assert files(outgrown) == {"config.resolved.yaml", "steps.json", "corpora/old/notes.txt"}


def is_olds(path, mine):
    return path.is_file() and path != mine and "old" in (path.parent.name, path.stem)


def named_through_a_link(project, output):
    (project.folder / "mine").symlink_to(output.parent)
    project.config["corpora"]["new"] = {"format": "lines", "path": f"mine/{output.name}"}


def edited(project, output):
    output.write_text("Mine now.")


def of_a_flag_command(project, output):
    project.write("results/corpora/old/config.yaml", "")


@pytest.mark.parametrize("claim", [named_through_a_link, edited, of_a_flag_command])
def test_a_removed_step_stays_whole_if_the_user_has_a_claim_on_it(outgrown, claim):
    claim(outgrown, outgrown.results / "corpora/old/ledger.json")
    as_if_run(outgrown)
    assert freed_by_clean(outgrown) == set()


def test_what_a_kill_left_goes_but_not_what_looks_like_it(outgrown):
    left = {".staging/corpora=old/outputs/half", "receipts/corpora/.old.json.123", ".steps.json.9"}
    for name in (*left, ".notes.txt.123", "checkpoints/mine/0123456789abcdef/step-000000010/weights"):
        outgrown.write(f"results/{name}", "x")
    (outgrown.results / ".staging/corpora=old/link").symlink_to(outgrown.folder / "old.jsonl")
    assert freed_by_clean(outgrown) == {*left, ".staging/corpora=old/link"}
    assert (outgrown.folder / "old.jsonl").exists()


def test_it_works_on_a_disk_without_a_free_byte(outgrown):
    as_if_run(outgrown)
    with small_disk(outgrown) as disk:
        disk.leave(0)
        assert_plain(disk.command("clean", "--delete").stdout, "Freed ")
        assert files(outgrown) == {"config.resolved.yaml", "steps.json"}


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize("lock", ["driver", "speech=m=train"])
def test_it_is_refused_beside_a_run_or_a_job(project, lock, deletes):
    project.write("results/plans/a.json", "")
    with FileLock(project.results / ".locks" / lock), pytest.raises(UserError, match="at work in results"):
        freed_by_clean(project, deletes)


def test_a_file_with_a_link_elsewhere_frees_nothing(project):
    paths = [project.write("a", "12345"), project.folder / "b"]
    os.link(*paths)
    assert sizes([Surplus("", "", paths[:1])]) == [0]
    assert sizes([Surplus("", "", [path]) for path in paths]) == [0, 5]


def test_after_it_nothing_is_to_do_the_audit_passes_and_training_carries_on(finished, trained):
    model = finished.model("translation")
    old_key = finished.receipt(TEACHER)["key"]
    model.update(learning_rate=0.001, steps=30)  # Its last leg is short.
    del finished.config["tasks"]
    finished.run()
    freed = freed_by_clean(finished)

    checkpoints = {path for path in freed if path.startswith("checkpoints/")}
    assert folders((path for path in checkpoints if TEACHER in path), 6) == {
        f"checkpoints/{TEACHER}/{old_key}"
    }
    assert {path.split("/")[5] for path in checkpoints if "/speech/" in path} == {"step-000000080"}
    assert not (finished.results / "checkpoints/tasks").exists()
    assert folders(freed - checkpoints, 3) == {
        "tasks/m/data",
        *(f"{papers}/tasks/m" for papers in ("logs", "plans", "receipts")),
    }
    assert finished.digests("tasks/m/best") == trained.digests("tasks/m/best")
    assert finished.scores("tasks/m/scores.tsv") == trained.scores("tasks/m/scores.tsv")
    assert freed_by_clean(finished) == set()
    assert "Nothing to be done" in finished.run().stderr
    assert verify(find_run(finished.folder)).problems == []

    first_leg, model["steps"] = finished.receipt(TEACHER)["legs"][0], 40
    finished.build(TEACHER)
    assert finished.receipt(TEACHER)["legs"][0] == first_leg  # Its seconds too.


def test_checkpoints_that_the_next_run_may_need_stay(finished):
    def freed_of(model):
        return {path for path in freed_by_clean(finished) if path.startswith(f"checkpoints/{model}/")}

    (newest,) = finished.results.glob("checkpoints/speech/m/train/*/step-000000120/best/model.safetensors")
    newest.write_text("damaged")
    # As a killed run with other settings leaves it: no receipt, and the progress of another job.
    (finished.results / f"receipts/{TEACHER}.json").unlink()
    (finished.results / f"checkpoints/{TEACHER}/progress.json").unlink()
    other = finished.write(f"results/checkpoints/{TEACHER}/{'0' * 16}/step-000000020/state/x", "")
    vocab = finished.results / "translation/m/data/vocab.spm"
    aside = vocab.rename(finished.folder / "vocab.spm")
    before = files(finished)
    assert freed_of(TEACHER) == set()  # Until the vocabulary is made, either job may be the one.
    aside.rename(vocab)
    assert freed_of(TEACHER) == {str(other.relative_to(finished.results))}
    assert not [path for path in before - files(finished) if "/speech/" in path]


def test_the_checkpoints_of_an_unfinished_model_outlive_its_entry(finished, capsys):
    (finished.results / f"receipts/{TEACHER}.json").unlink()
    del finished.config["translation"]
    as_if_run(finished)
    assert not [path for path in freed_by_clean(finished) if "translation" in path and "train" in path]
    assert "an unfinished model rests on" in capsys.readouterr().out
