"""From a user's tables to predictions, in every family, with shares."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from corpusmill.core.errors import UserError
from tests.audit.tampering import audit
from tests.corpora.reading import built, tone
from tests.project import TINY, Project, demo_lines, in_environment


def test_the_recipe_goes_from_one_csv_to_a_score_that_verifies_and_replays(frameworks, project):
    project.config = {}
    project.save_config = lambda: None
    project.command("init", "own-data")
    config = yaml.safe_load((project.folder / "config.yaml").read_text())
    config["translation"]["en-de"] |= {
        "steps": 20,
        "dim": 16,
        "vocab_size": 100,
        "beam_size": 1,
        "device": "cpu",
    }
    project.write("config.yaml", yaml.safe_dump(config))
    project.run()
    assert project.json("corpora/parts/ledger.json")["dropped"] == {"cookie_banner": 50, "below_min": 125}
    assert {(score.corpus, score.n) for score in project.scores()} == {
        ("parts.dev", 200),
        ("parts.test", 200),
    }
    with (project.folder / "pairs.csv").open() as file:
        rows = {(row["German"], row["Score"], row["Domain"]) for row in csv.DictReader(file)}
    predictions = project.rows("translation/en-de/teacher-0/predictions/parts.test.jsonl")
    assert {(row["reference"], row["score"], row["domain"]) for row in predictions} <= rows
    assert "pairs.csv" in (project.results / "translation/en-de/teacher-0/best/README.md").read_text()
    assert audit(project, "verify")["agrees"]
    assert {step["status"] for step in audit(project, "replay")["steps"]} == {"identical"}


def test_a_path_that_is_listed_again_gets_a_warning(project):
    project.write("a.txt", "a\n")
    built(project, format="lines", path="a.txt")
    project.config["corpora"]["c"]["path"] = ["a.txt", "./a.txt", "a.txt"]
    assert "lists a.txt 3 times, and it is read once. To train more" in project.run("data").stderr


def test_speech_from_parquet_is_mixed_and_its_predictions_name_the_audio(frameworks, tmp_path):
    project = Project(tmp_path, "speech")
    rows = [{"audio": {"bytes": tone(n)}, "said": "one", "by": n % 3, "from": f"web {n}"} for n in range(12)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "t.parquet")
    columns = {"audio": "audio", "text": "said", "speaker": "by", "source": "from"}
    project.config["corpora"] |= {
        "hub": {"format": "parquet", "path": "t.parquet", "columns": columns},
        "voices": {"from": "hub", "split": {"test": 4, "train": "rest"}, "group_by": "speaker"},
    }
    project.model("speech").update(train={"voices.train": 3, "digits": 1}, test=["voices.test"], steps=2)
    project.run()
    assert project.json("speech/m/data/sizes.json") == [8, 50]
    # 50 of the one take 150 of the other, in batches of 8.
    assert "an epoch is 25 updates" in (project.results / "logs/speech/m/train.log").read_text()
    for row in project.rows("speech/m/predictions/voices.test.jsonl"):
        number = int(row["carried_source"].split()[1])
        assert ((tmp_path / row["audio_filepath"]).read_bytes(), row["speaker"]) == (
            tone(number),
            str(number % 3),
        )
    manifest = [json.loads(line) for line in (tmp_path / "data/dev.jsonl").read_text().splitlines()]
    assert [
        (row["audio_filepath"], row["offset"])
        for row in project.rows("speech/m/predictions/digits-dev.jsonl")
    ] == [(f"data/{row['audio_filepath']}", row["offset"]) for row in manifest]
    assert audit(project, "verify")["agrees"]
    assert audit(project, "replay", "--data-only")["agrees"]


def test_pretraining_mixes_its_corpora_and_resumes_anywhere(frameworks, tmp_path):
    project = Project(tmp_path, "pretraining")
    project.write("other.csv", "body\n" + "".join(f'"Zzz zzz. Zzz {"zzz " * n}zzz."\n' for n in range(9)))
    project.config["corpora"]["other"] = {"format": "csv", "path": "other.csv", "columns": {"text": "body"}}
    project.model("pretraining").update(train={"other": 3, "stories": 1}, shards=2, steps=1)
    project.build("pretraining/m/train")
    files = [
        tmp_path / "results" / path
        for path in project.receipt("pretraining/m/train")["plan"]["inputs"]["train"]
    ]
    whole, resumed = in_environment("tensorflow", Path(__file__).with_name("probe_mixed.py"), *files)
    pieces = (project.results / "pretraining/m/data/vocab.txt").read_text().split("\n")
    assert [sum(sum("z" in pieces[each] for each in ids) > 1 for ids in batch) for batch in whole] == [
        6
    ] * 200
    assert resumed == whole[131:]
    project.config["corpora"]["other"] = project.config["corpora"]["stories"]
    with pytest.raises(UserError, match="Nothing is left of 'stories'"):
        project.build("pretraining/m/data")


def test_a_task_learns_from_a_table_by_shares_and_its_predictions_keep_the_columns(finished):
    header, *rows = (line.decode().rstrip("\n").split("\t") for line in demo_lines("nli.train.tsv.gz", 400))
    places = [header.index(name) for name in ("sentence1", "sentence2")]
    lines = [f"{row[places[0]]};{row[places[1]]};Neutral;g{n}" for n, row in enumerate(rows[-20:])]
    finished.write("t.csv", "\n".join(["a;b;verdict;genre", *lines]))
    columns = {"text_a": "a", "text_b": "b", "label": "verdict", "genre": "genre"}
    finished.config["corpora"] |= {
        "table": {"format": "csv", "path": "t.csv", "columns": columns},
        "parts": {"from": "table", "split": {"test": 10, "train": "rest"}},
    }
    changes = {"train": {"parts.train": 99, "nli": 1}, "dev": "parts.test", "test": [], "steps": 20}
    finished.config["tasks"]["m"] = TINY["tasks"] | changes
    finished.build("tasks/m/predict/parts.test")
    # Without shares, those ten would be lost among the 200 of all three labels.
    predictions = finished.rows("tasks/m/predictions/parts.test.jsonl")
    assert [(row["label"], row["prediction"]) for row in predictions] == [("neutral", "neutral")] * 10
    assert finished.receipt("tasks/m/train")["legs"][-1]["loss"] < 0.7
    assert [row["genre"] for row in predictions] == [
        each["genre"] for each in built(finished, "parts.test").data
    ]
    finished.write("t.csv", "\n".join(["a;b;verdict;genre", *lines]).replace("Neutral", "2"))
    with pytest.raises(UserError, match=r"t\.csv:\d+: '2' is no label of MNLI"):
        finished.build("tasks/m/data")
