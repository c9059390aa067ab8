"""A user's rules beside ours, in the manual's own example."""

import pytest

from tests.audit.tampering import problems, verified
from tests.corpora.reading import built, tone
from tests.test_manual import blocks

MODULE = blocks("own-code.md", "snakemake")[0]


def snakemake(project, *words, **options):
    before = project.receipt_states()
    project.said = project.command("--cores", "2", *words, program="snakemake", **options).stderr
    return project.steps_run_since(before)


def test_a_rule_makes_a_corpus_and_another_reads_the_results(project):
    project.write("Snakefile", MODULE)
    project.config["corpora"] = {
        "crawl": {"format": "lines", "path": "data/crawl.txt"},
        "some": {"from": "crawl", "sample": 0.5, "run": "cat", "code": "data/crawl.txt"},
    }
    project.write("dump.txt", "a\nb\nb\n")
    assert snakemake(project, "-n") == set()
    assert snakemake(project) == {"corpora/crawl", "corpora/some", "scores"}
    assert (problems(project), [each.kind for each in verified(project).notes]) == ([], ["own_rule"])

    project.write("dump.txt", "a\nb\nc\nd\n")
    assert snakemake(project) == {"corpora/crawl", "corpora/some"}
    assert built(project, "some").ledger["kept"] == 2
    assert '"kept": 4' in (project.results / "paper/counts.txt").read_text()
    (project.folder / "dump.txt").touch()
    assert (snakemake(project), problems(project)) == (set(), [])

    project.write("results/paper/stray.txt", "")
    assert problems(project) == [("no_receipt", None, "paper/stray.txt")]
    project.config["corpora"]["other"] = {"format": "lines", "path": "data/typo.txt"}
    snakemake(project, succeeds=False)
    assert "corpora.other.path: data/typo.txt does not exist" in project.said


@pytest.mark.parametrize("path", ["clips", "clips/metadata.csv"])
def test_a_rule_makes_a_whole_folder_of_recordings(project, path):
    rule = 'rule unpack:\n    input: "packed/1.wav"\n    output: directory("clips")\n'
    rule += '    shell: "cp -r packed clips"\n'
    project.write("Snakefile", MODULE + rule)
    project.write("packed/metadata.csv", "file_name,text\n1.wav,one\n")
    project.config["corpora"] = {"c": {"format": "audiofolder", "path": path}}
    for seconds in (1, 2):
        project.write("packed/1.wav", tone(1, seconds))
        assert snakemake(project, "data") == {"corpora/c"}
        assert built(project).data[0]["duration"] == seconds
    assert problems(project) == []


def test_a_rule_may_make_a_corpus_of_what_a_model_gave(finished):
    given = "results/speech/m/predictions/digits-dev.jsonl"
    rule = f'rule heard:\n    input: "{given}"\n    output: "heard.jsonl"\n'
    rule += '    shell: "cp {input} {output}"\n'
    finished.write("Snakefile", MODULE + rule)
    finished.config = {key: finished.config[key] for key in ("corpora", "speech")}
    finished.config["corpora"]["heard"] = {"format": "jsonl", "path": "heard.jsonl", "text_key": "reference"}
    finished.model("speech")["patience"] = 9  # The trainer runs, and must not wait for that corpus.
    assert {"speech/m/train", "corpora/heard"} <= snakemake(finished, "all")
