"""The tests' translation projects."""

from pathlib import Path

import yaml

from corpusmill.core.compression import read_blocks
from tests.project import Project, demo_lines

HOME = "translation/m"


def chain_project(folder):
    """The whole chain, tiny, with monolingual text that is in no pair."""
    project = Project(folder, "translation")
    project.model("translation").update(yaml.safe_load(Path(__file__).with_name("chain.yaml").read_text()))
    for language, start in (("en", 300), ("de", 400)):
        lines = demo_lines(f"pairs.train.{language}.zst", start + 41)[start:]
        project.write(f"data/mono.{language}", b"".join(lines))
        project.config["corpora"][f"mono-{language}"] = {"format": "lines", "path": f"data/mono.{language}"}
    return project


def rows(path):
    return [line.split("\t") for line in b"".join(read_blocks(path)).decode().split("\n")[:-1]]
