import tarfile
from contextlib import chdir
from pathlib import Path

import yaml

from corpusmill.core.provenance.full_settings import full_settings
from corpusmill.core.settings import Settings
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.audit.tampering import TEACHER
from tests.project import CHECKOUT


def settings_on(card):
    return yaml.safe_load(card.partition("```yaml\n")[2].partition("```")[0])


def test_a_card_gives_every_steps_settings_and_a_linked_model_has_the_same(sharing):
    card, linked = (
        (sharing.results / f"translation/{name}/teacher-0/best/README.md").read_text()
        for name in ("m", "twin")
    )
    found = settings_on(card)
    data, trainer = found["translation/m/data"], found[f"{TEACHER}/train"]
    assert (data["max_ratio"], data["min_words"], data["train"]) == (2.5, 1, ["tidy"])
    assert (trainer["steps"], trainer["patience"], trainer["architecture"]) == (20, None, "transformer")
    assert found["translation/m/vocab"]["vocab_size"] == 100
    assert (found["corpora/tidy"]["apply"], found["corpora/tidy"]["from"]) == (
        "my code/tidy 100%.py:tidy",
        ["pairs"],
    )
    assert "drop_duplicates" in found["corpora/pairs"]["filters"]
    assert "few" not in card
    assert "pymarian 1.12.42" in card
    assert linked.partition("## Files")[2] == card.partition("## Files")[2]
    assert "# translation/twin/teacher-0\n" in linked


def test_every_default_that_a_plan_behind_a_model_leaves_out_is_filled_in(tmp_path, monkeypatch):
    def with_defaults(self, *parts):
        return self.model_dump(mode="json", include={name for part in parts for name in part.model_fields})

    with tarfile.open(CHECKOUT / "tests/releases/29d0241.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with chdir(tmp_path):
        config = load_config([Path("config.yaml"), CHECKOUT / "tests/releases/every-kind.yaml"])
        graph = Graph(config)
        monkeypatch.setattr(Settings, "part", with_defaults)
        whole = Graph(config)
    models = (step for step in graph.steps.values() if step.output.endswith("/best"))
    behind = [step for step in graph.with_ancestors(models) if step.name in whole.steps]
    assert len(behind) > 50
    for step in behind:
        found, wanted = full_settings(step.orders()), whole.steps[step.name].orders()["settings"]
        wanted = {key: wanted[key] for key in wanted.keys() - {"device", "gpus", "marian_dir"}}
        assert {key: found.get(key, "left out") for key in wanted} == wanted, step.name
        # The other classes' defaults would be false: the entry may have set them for another step.
        assert step.script != "pretraining/train.py" or found.keys() - {"device"} == wanted.keys()
