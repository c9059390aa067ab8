"""What would shift or spoil a trainer's lines is mended or dropped before it gets there."""

from corpusmill.core.steps.step import Step
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.translation.data.prepared import join_prepared
from corpusmill.translation.data.shards import read_text
from tests.corpora.samples import job_of
from tests.project import Project

BREAKS = "\u2028\u2029\x85\x0b\x0c\x1c\r\t"


def test_a_break_inside_a_sentence_leaves_one_line_for_the_trainer_and_the_scorer(tmp_path):
    project = Project(tmp_path, "translation")
    for split in ("train", "dev"):
        for language in ("en", "de"):
            lines = (f"{split} {language}{mark}{n}\n" for n, mark in enumerate(BREAKS))
            project.write(f"data/{split}.{language}", "".join(lines))
    project.build("translation/m/data", "translation/m/eval/pairs-dev")

    data = project.results / "translation/m/data"
    found = {
        "train": "\n".join(read_text(data / "train.tsv.zst")),
        "dev": (data / "eval/pairs-dev.tsv").read_text(),
    }
    for split, text in found.items():
        assert text.splitlines() == [f"{split} en {n}\t{split} de {n}" for n in range(len(BREAKS))]
    repaired = project.json("corpora/pairs/ledger.json")["repaired"]
    assert repaired == {"line_separator": 6, "carriage_return": 1, "tab": 1}


def test_bad_alignments_are_all_counted_and_the_log_names_one_of_each(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    links = ["0-0", "", "0-0", "0-1", "0-0"] * 200
    columns = {"source": ["dog"] * 1000, "target": ["Hund"] * 1000, "alignment": links}
    for name, lines in columns.items():
        project.write(name, "\n".join(lines))
    outputs = {"pairs": "pairs.tsv", **ledger_outputs("data")}
    join_prepared(job := job_of(Step("data", "", 1, outputs, raw={name: [name] for name in columns})))

    assert job.output("pairs").read_text() == "dog\tHund\t0-0\n" * 600
    assert len(job.output("dropped").read_text().splitlines()) == 400
    assert capsys.readouterr().out == (
        "kept 600 of 1,000 records; dropped: alignment_empty 200 (first at source:2), "
        "alignment_out_of_range 200 (first at source:4)\n"
    )
