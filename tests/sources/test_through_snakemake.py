"""Fetched corpora through Snakemake itself, from a server on loopback."""

import io
import json
import os
import signal
import tarfile
import time

import pytest
import yaml

from tests.project import CHECKOUT, Project

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("recipe", sorted(CHECKOUT.glob("recipes/*-full.yaml")), ids=lambda path: path.stem)
def test_a_full_size_recipe_passes_a_dry_run(recipe, project, server, frameworks):
    project.config = yaml.safe_load(recipe.read_text()) | {"mirror": f"http://{server.host}"}
    assert "fetch_url" in project.run("-n", "--quiet", "rules").stdout
    assert server.requests == []


def test_an_archive_gives_the_data_that_its_unpacked_files_do(tmp_path, server):
    near, far = (Project(tmp_path / name, "translation", "speech", "pretraining") for name in ("near", "far"))
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.add(near.folder / "data", "data")
    (far.folder / "data").rename(tmp_path / "away")
    for corpus in far.config["corpora"].values():
        corpus |= server.offer("data.tgz", packed.getvalue())
    for project in (near, far):
        project.run("data")
    for step in ("translation/m/data", "speech/m/features/0", "pretraining/m/data"):
        ours, theirs = (project.receipt(step)["outputs"] for project in (near, far))
        for key in ours.keys() & {"train", "features", "ledger"}:
            assert ours[key] == theirs[key]
    assert len(server.requests) == 1
    for command in (["audit", "verify"], ["audit", "replay"], ["audit", "export"], ["status"], ["report"]):
        far.command(*command)
    assert "data.tgz" in (far.results / "report.html").read_text()


def test_a_killed_download_carries_on(project, server):
    text = b"".join(b"line %d\n" % number for number in range(1000))
    project.config["corpora"]["c"] = {"format": "lines", **server.offer("c.txt", text)}
    server.faults += [{"cut": 5000}, {"status": 503, "headers": {"Retry-After": 60}}]
    running = project.start()
    while len(server.requests) < 2:
        assert running.poll() is None
        time.sleep(0.05)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    assert not (project.results / "downloads").exists() or not any((project.results / "downloads").iterdir())
    project.run()
    assert (project.json("corpora/c/ledger.json")["kept"], server.sent) == (1000, len(text))


def test_cat_fetches_from_the_configs_mirror_and_replays_from_scratch_space(project, server):
    project.write(f"mirror/{server.host}/a.tsv", "one\teins\n")
    project.config |= {"mirror": "mirror", "results": "../scratch"}
    url = f"http://{server.host}/a.tsv"
    project.config["corpora"]["c"] = {"format": "tsv", "languages": ["en", "de"], "url": url}
    assert json.loads(project.command("cat", "c").stdout) == {"translation": {"en": "one", "de": "eins"}}
    project.command("audit", "replay")
    assert server.requests == []
