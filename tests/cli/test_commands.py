import json
import re
import subprocess

from tests.project import BIN, CHECKOUT, TRAINERS, Project


def test_cat_builds_the_corpus_and_prints_nothing_but_its_records(tmp_path):
    project = Project(tmp_path, *TRAINERS)
    keys = {
        "pairs-dev": {"translation"},
        "digits-dev": {"audio_filepath", "duration", "text"},
        "stories-dev": {"text"},
        "nli-dev": {"text_a", "text_b", "label"},
    }
    for corpus, expected in keys.items():
        records = [json.loads(line) for line in project.command("cat", corpus).stdout.splitlines()]
        assert len(records) == project.json(f"corpora/{corpus}/ledger.json")["kept"]
        assert expected <= set(records[0])
    assert {path.name for path in (project.results / "corpora").iterdir()} == set(keys)


def test_cat_follows_a_changed_file_and_another_config(project):
    project.write("other.yaml", 'corpora: {c: {format: text, path: "it\'s $HOME {é}.txt"}}'.encode("utf-16"))
    for text in ("one", "two"):
        project.write("it's $HOME {é}.txt", text)
        assert json.loads(project.command("cat", "c", "--configfile", "other.yaml").stdout) == {"text": text}
    refusal = project.command("cat", "d", "--configfile", "other.yaml", succeeds=False)
    assert refusal.stderr == "Error: The config has no corpus 'd'. Choose from: c.\n"


def test_status_before_and_after(tmp_path, finished):
    unstarted = Project(tmp_path / "new", "speech")
    assert re.search(r"speech/m +waiting", unstarted.command("status").stdout)
    assert not unstarted.results.exists()

    assert re.search(r"pretraining/m +done +3 +300/300 +loss [\d.]+", finished.command("status").stdout)
    finished.model("pretraining")["seed"] = 2
    states = dict(re.findall(r"(\S+) +(waiting|done)", finished.command("status").stdout))
    assert states == dict(zip(TRAINERS.values(), ["done", "done", "waiting", "waiting"], strict=True))


def test_init_writes_a_recipe_and_overwrites_nothing(tmp_path):
    def init(*recipe):
        return subprocess.run(
            [BIN / "corpusmill", "init", *recipe], cwd=tmp_path, capture_output=True, text=True
        )

    assert "Did you mean 'fsdd'?" in init("fsd").stderr
    assert init("fsdd").returncode == 0
    assert "config.yaml is already here" in init().stderr
    assert [path.name for path in tmp_path.iterdir()] == ["config.yaml"]
    assert (tmp_path / "config.yaml").read_text() == (CHECKOUT / "recipes/fsdd.yaml").read_text()
