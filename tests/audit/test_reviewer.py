"""A crate as a reviewer gets it."""

import shutil
import tarfile
import zipfile
from dataclasses import replace

import pytest

from corpusmill.audit.inventory import INVENTORY, METADATA, Inventory
from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying.verify import verify
from corpusmill.core.io.digests import digest_file
from tests.audit.tampering import audit, edit, flip, forge, raise_score, said, snapshot, verified
from tests.project import CHECKOUT, Project


@pytest.fixture
def reviewer(tmp_path):
    return Project(tmp_path / "reviewer")


def exported(project, reviewer, *options, name="crate"):
    audit(project, "export", "--output", reviewer.folder / name, *options)
    return reviewer.folder / name


def faults(crate):
    return [(each.kind, each.path) for each in verify(find_run(crate)).problems]


def list_again(crate):
    """As a forger would, who knows of both lists."""
    old = Inventory.read(crate)
    files = {path: digest_file(crate / path) for path in old.files}
    text = (crate / METADATA).read_text()
    for path, digest in old.files.items():
        text = text.replace(digest, files[path])
    (crate / METADATA).write_text(text)
    (crate / INVENTORY).write_text(replace(old, files=files | {METADATA: digest_file(crate / METADATA)}).text)


@pytest.mark.parametrize(("name", "options"), [("a.zip", []), ("crate", ["--with-models"])])
def test_an_untouched_export_agrees_and_every_score_is_recomputed(finished, reviewer, name, options):
    original = verified(finished)
    written = audit(finished, "export", "--output", reviewer.folder / name, *options)
    scores = len(finished.scores())
    shutil.rmtree(finished.folder)
    found = audit(reviewer, "verify", name)
    assert (found["digest"], found["crate_digest"]) == (original.digest, written["crate_digest"])
    assert found["checked"]["scores"] == original.checked["scores"] == scores
    assert [each["kind"] for each in found["notes"]] == ["crate"]
    assert audit(reviewer, "trace", "scores.tsv", name, "--metric", "wer")["scores"]
    assert "holds no records" in said(reviewer, "trace", "pairs:1", name, succeeds=False)


def test_any_file_that_is_changed_removed_or_added_is_named(sharing, reviewer):
    crate = exported(sharing, reviewer, "--with-models")
    files = [path.relative_to(crate).as_posix() for path in sorted(crate.rglob("*")) if path.is_file()]
    one_of_each = {(path.split("/")[0], path.rpartition(".")[2]): path for path in files}.values()
    assert len(one_of_each) > 20
    for path in one_of_each:
        content = (crate / path).read_bytes()
        (crate / path).write_bytes(content + b"\n")
        assert ("changed", path) in faults(crate)
        (crate / path).unlink()
        assert ("missing", path) in faults(crate)
        (crate / path).write_bytes(content)
    assert faults(crate) == []
    added = [".hidden", "logs/a.log", "receipts/notes.txt", "workflow/more.smk"]
    for path in added:
        reviewer.write(f"crate/{path}", "")
    assert faults(crate) == [("added", path) for path in added]


def test_a_forger_who_mends_every_digest_is_still_caught(sharing, reviewer):
    forged = Project(reviewer.folder)
    forged.results = crate = exported(sharing, reviewer)
    before = verify(find_run(crate))
    edit(crate / "report.html", "<body", "<!-- better --><body")
    list_again(crate)
    after = verify(find_run(crate))
    assert (after.digest, after.crate_digest != before.crate_digest) == (before.digest, True)

    raise_score(forged, "translation/twin")
    forge(forged, "translation/twin/score")
    list_again(crate)
    assert faults(crate) == [
        ("other_results", "verification.json"),
        ("wrong_score", "translation/twin/scores.tsv"),
    ]


def test_a_table_cannot_be_unhooked_from_its_receipt(sharing, reviewer):
    crate = exported(sharing, reviewer)
    (crate / "receipts/experiments/rate.json").unlink()
    assert ("no_receipt", "experiments/rate/table.md") in faults(crate)


def test_the_report_is_made_afresh_and_a_crate_of_faulty_results_never_agrees(sharing, reviewer):
    sharing.write("results/report.html", "<p>BLEU 99</p>")
    page = (exported(sharing, reviewer) / "report.html").read_text()
    assert ("BLEU 99" in page, "translation/twin" in page) == (False, True)
    flip(sharing.folder / "data/train.en")
    audit(sharing, "export", "--output", "faulty", succeeds=False)
    assert faults(sharing.folder / "faulty") == [("not_verified", "verification.json")]


def test_shared_work_is_in_a_crate_once(sharing, reviewer):
    crate = exported(sharing, reviewer, "--with-models")
    own = [path.relative_to(crate / "translation/twin") for path in crate.glob("translation/twin/**/*.*")]
    assert sorted(map(str, own)) == ["scores.tsv", "teacher-0/best/README.md"]
    found = verify(find_run(crate))
    tables = sharing.results.glob("translation/*/scores.tsv")
    assert found.checked["scores"] == sum(len(sharing.scores(table)) for table in tables) > 0
    assert (found.agrees, found.checked["tables"]) == (True, 4)


def test_a_withheld_corpus_is_quoted_nowhere_and_its_scores_are_named(sharing, reviewer):
    def quoted(crate, name):
        lines = (sharing.folder / "data" / name).read_bytes().splitlines()
        content = b"".join(path.read_bytes() for path in crate.rglob("*") if path.is_file())
        return any(line in content for line in lines)

    every = verified(sharing).checked["scores"]
    crate = exported(sharing, reviewer, "--withhold", "pairs-test")  # `few` is derived from it.
    assert (quoted(crate, "test.en"), quoted(crate, "dev.en")) == (False, True)
    found = verify(find_run(crate))
    assert (found.agrees, found.checked["scores"], found.checked["tables"]) == (True, every // 2, 4)
    text = said(reviewer, "verify", "crate")
    assert "Its scores on few were not recomputed" in text
    assert "but not those of 4 steps named above" in text

    crate = exported(sharing, reviewer, "--without-predictions", name="bare")
    assert not quoted(crate, "dev.en")
    assert audit(reviewer, "verify", "bare")["checked"]["scores"] == 0
    assert "Did you mean 'pairs-test'" in said(sharing, "export", "--withhold", "pair-test", succeeds=False)


def test_a_reviewer_with_the_raw_files_replays_a_crate_with_its_code_and_its_missing_run(sharing, reviewer):
    exported(sharing, reviewer, name="a.zip")
    shutil.copytree(sharing.folder / "data", reviewer.folder / "mine/data")
    reviewer.write("mine/my code/words.py", "SHORTEST = 1\n")
    shutil.rmtree(sharing.folder)
    before = snapshot(reviewer.folder / "mine")
    assert audit(reviewer, "verify", "a.zip", "--project", "mine")["checked"]["raw_files"] == 6
    words = ["replay", "experiments", "a.zip", "--project", "mine", "--into", "again"]
    assert "add --trust" in said(reviewer, *words, succeeds=False)
    steps = {each["step"]: each["status"] for each in audit(reviewer, *words, "--trust")["steps"]}
    assert {*steps.values()} == {"identical"}
    assert {"corpora/tidy", "experiments/rate"} <= steps.keys()
    assert not [step for step in steps if "broken" in step]
    assert snapshot(reviewer.folder / "mine") == before
    flip(reviewer.folder / "mine/data/dev.en")
    assert "data/dev.en" in said(reviewer, "verify", "a.zip", "--project", "mine", succeeds=False)


def test_a_zipped_folder_opens_and_can_be_compared(sharing, reviewer):
    shutil.make_archive(reviewer.folder / "by hand", "zip", reviewer.folder, exported(sharing, reviewer).name)
    assert audit(reviewer, "verify", "by hand.zip")["results"] == "by hand.zip"
    assert audit(reviewer, "diff", "by hand.zip", sharing.folder)["agrees"]


@pytest.mark.parametrize(
    ("name", "error"), [("../outside.txt", "leads out of its folder"), ("notes.txt", "is no crate")]
)
def test_a_zip_that_is_no_crate_is_refused(reviewer, name, error):
    with zipfile.ZipFile(reviewer.folder / "a.zip", "w") as archive:
        archive.writestr(name, "text")
    assert error in audit(reviewer, "verify", "a.zip", succeeds=False)["error"]


def test_the_first_releases_results_export_and_its_own_export_verifies(reviewer, tmp_path):
    with tarfile.open(CHECKOUT / "tests/releases/29d0241.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    author = Project(tmp_path / "old")
    now = verify(find_run(exported(author, reviewer)))
    assert (now.agrees, now.checked["scores"]) == (True, len(author.scores()))

    with tarfile.open(
        CHECKOUT / "tests/releases/crates/29d0241.tar.xz"
    ) as archive:  # As that release wrote it.
        archive.extractall(reviewer.folder / "old", filter="data")
    then = verify(find_run(reviewer.folder / "old"))
    assert (then.agrees, then.digest, then.checked["tables"]) == (True, now.digest, 1)
    assert {each.kind for each in then.notes} == {"crate", "no_inventory", "not_recomputed"}
    flip(reviewer.folder / "old/report.html")
    assert faults(reviewer.folder / "old") == [("changed", "report.html")]
