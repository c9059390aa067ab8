import hashlib
import json

import pytest
import yaml
from rocrate.rocrate import ROCrate

from corpusmill.audit.comparing.diff import diff
from corpusmill.audit.runs import find_run
from corpusmill.core.io.digests import describe
from corpusmill.core.provenance.cards import write_card
from corpusmill.core.steps.step import Results
from tests.audit.tampering import audit, build, flip
from tests.project import TRAINERS


def test_the_crate_holds_config_locks_receipts_and_scores_and_the_run(finished):
    assert audit(finished, "export")["crate"] == "results.crate.zip"
    crate = ROCrate(finished.folder / "results.crate.zip")
    assert "https://w3id.org/ro/wfrun/workflow/0.5" in [each.id for each in crate.root_dataset["conformsTo"]]
    files = {each.id: each for each in crate.data_entities}
    steps = finished.json("steps.json")["steps"]
    assert {
        "config.resolved.yaml",
        "scores.tsv",
        *(f"receipts/{step}.json" for step in steps),
    } <= files.keys()
    assert not [name for name in files if name.endswith((".safetensors", ".zst"))]
    for home in TRAINERS.values():
        lock = finished.receipt(f"{home}/train")["ran_on"]["lock"]
        content = files[f"workflow/envs/{lock['name']}.lock"].source.read_bytes()
        assert hashlib.sha256(content).hexdigest() == lock["sha256"]

    (run,) = (each for each in crate.get_by_type("CreateAction") if each["instrument"] is crate.mainEntity)
    assert run["startTime"] < run["endTime"]
    read = {each["name"]: each["sha256"] for each in run["object"]}
    assert (
        read["data/train.en"] == hashlib.sha256((finished.folder / "data/train.en").read_bytes()).hexdigest()
    )
    assert {"scores.tsv", "speech/m/best"} <= {each["name"] for each in run["result"]}
    assert crate.get("#result/pretraining/m/best") in crate.get("#step/tasks/m/train")["object"]


def test_a_crate_says_if_its_results_did_not_verify_and_can_be_compared_with_a_run(finished, trained):
    flip(finished.folder / "data/train.en")
    audit(finished, "export", "--output", "crate", "--with-models", succeeds=False)
    crate = finished.folder / "crate"
    assert json.loads((crate / "verification.json").read_text())["problems"][0]["path"] == "data/train.en"
    assert (crate / "tasks/m/best/model.safetensors").is_file()
    assert diff(find_run(crate), find_run(trained.folder)).agrees
    assert "exists already" in audit(finished, "export", "--output", "data", succeeds=False)["error"]


@pytest.mark.parametrize("family", TRAINERS)
def test_a_card_tells_of_the_model_and_its_training_data_but_of_no_time_host_or_test(trained, family):
    home = TRAINERS[family]
    card, receipt = (trained.results / home / "best/README.md").read_text(), trained.receipt(f"{home}/train")
    assert yaml.safe_load(card.split("---\n")[1]) == {"tags": ["corpusmill", family]}
    assert all(
        f"| {name} | {digest} |" in card for name, digest in receipt["outputs"]["best"]["files"].items()
    )
    (best,) = (leg for leg in receipt["legs"] if leg["step"] == receipt["best_step"])
    assert f"| {best['step']} (this model) | {best['loss']:.4g} |" in card
    assert "| train." in card
    assert "| test." not in card
    assert receipt["ended"][:10] not in card
    assert receipt["ran_on"]["machine"]["host"] not in card.split()
    assert ("| pretraining/m/best |" in card) == (family == "tasks")


def test_another_card_leaves_the_models_digest_and_so_the_keys_of_later_models(finished):
    receipt, best = finished.receipt("pretraining/m/train"), finished.results / "pretraining/m/best"
    receipt["plan"]["settings"]["new"] = 1
    assert write_card(Results(finished.results), receipt, "pretraining/m/best", best) != receipt["card"]
    assert describe(best)["sha256"] == finished.receipt("tasks/m/train")["inputs"]["model"][0]["sha256"]


def test_a_crate_whose_config_did_not_make_its_results_does_not_agree(finished):
    finished.model("translation")["max_words"] = 8
    build(finished)
    assert audit(finished, "verify")["agrees"]
    found = audit(finished, "export", succeeds=False)["verification"]["problems"]
    assert [(each["kind"], each["step"]) for each in found] == [("outdated", "translation/m/data")]
