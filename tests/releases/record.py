"""Store what a release writes: in its checkout, `python -m tests.releases.record COMMIT.tar.xz`."""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.project import TRAINERS, Project

EVERY_KIND = ("--configfile", "config.yaml", "--configfile", "every-kind.yaml")
ARPA = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t<s>\n-1\t</s>\n-1\tone\n\n\\end\\\n"


def rules_by_output(project):
    """Snakemake's own account of which rule makes each file."""
    table = project.run("--summary", *EVERY_KIND).stdout.splitlines()
    return {row[0]: row[2] for row in (line.split("\t") for line in table) if row[0].startswith("planned/")}


def record(folder, archive):
    project = Project(folder / "project", *TRAINERS)
    project.model("pretraining").update(hidden_size=16, num_hidden_layers=1, intermediate_size=16)
    for family in TRAINERS:
        project.model(family).update(steps=4, leg_steps=2)
    (folder / "sitecustomize.py").write_text("import platform\nplatform.node = lambda: 'example'\n")
    project.run(env={"PYTHONPATH": str(folder)})
    project.command("clean", "--delete")

    project.write("data/words.arpa", ARPA)
    shutil.copy(Path(__file__).with_name("every-kind.yaml"), project.folder)
    project.write("rules.json", json.dumps(rules_by_output(project)))
    project.run("planned/corpora/pairs/ledger.json", *EVERY_KIND)  # Any run writes the plans of all steps.
    (project.folder / "planned/plans").rename(project.folder / "plans")
    for name in ("planned", ".snakemake", "results/logs"):
        shutil.rmtree(project.folder / name)
    for log in project.results.rglob("*.log"):  # Marian's names the machine and its folders.
        log.unlink()
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(project.folder, ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        record(Path(temporary), sys.argv[1])
