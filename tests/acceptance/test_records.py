"""The record writer under Snakemake, and at a size where growing memory would show."""

import pytest

from benchmarks.corpora import write_documents
from tests.pretraining.data_project import DataProject, numbered_text

pytestmark = pytest.mark.acceptance


def test_shards_from_several_parts_are_the_same_bytes_on_any_number_of_cores(tmp_path):
    projects = [DataProject(tmp_path / cores, numbered_text(), shards=17) for cores in "13"]
    for project in projects:
        project.command("run", "data", "--cores", project.folder.name)
        assert len(project.shards) == 17
    assert projects[0].digests("pretraining/m/data") == projects[1].digests("pretraining/m/data")
    assert projects[0].steps_run_by("data") == set()


@pytest.mark.parametrize("boundary", [b"\n\n", b"\n"], ids=["documents", "no blank line"])
def test_memory_does_not_follow_the_corpus(real_data, tmp_path, boundary):
    peaks = []
    for megabytes in (20, 100):
        project = DataProject(tmp_path / str(megabytes), "", vocab=None, dupe_factor=1)
        write_documents(text := project.folder / "train.txt", megabytes)
        text.write_bytes(text.read_bytes().replace(b"\n\n", boundary))
        project.run("data")
        receipts = project.results.glob("receipts/**/*.json")
        peaks.append(max(project.json(receipt)["peak_memory_mb"] for receipt in receipts))
    assert peaks[1] < 1.3 * peaks[0]
