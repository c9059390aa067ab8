"""The tests' translation projects."""

import subprocess
from pathlib import Path

import numpy as np
import yaml

from corpusmill.core.environments import venvs
from corpusmill.core.io.compression import read_blocks
from corpusmill.translation.model.folders import model_config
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


def cut_ntrex(project, real_data, dev, test, target="zh"):
    """NTREX's English and its Chinese or German in place of the project's pairs."""
    reference = {"zh": "zho-CN", "de": "deu"}[target]
    files = {"en": "newstest2019-src.eng.txt", target: f"newstest2019-ref.{reference}.txt"}
    parts = {"pairs-dev": slice(dev), "pairs-test": slice(dev, dev + test), "pairs": slice(dev + test, None)}
    for corpus, part in parts.items():
        for language, file in files.items():
            lines = (real_data / "ntrex" / file).read_bytes().splitlines(keepends=True)
            project.write(f"ntrex/{corpus}.{language}", b"".join(lines[part]))
        paths = {language: f"ntrex/{corpus}.{language}" for language in files}
        project.config["corpora"][corpus] = {"format": "parallel", "path": paths}


def shape_of(folder):
    with np.load(next(folder.glob("*.npz"))) as weights:
        return model_config(weights)


def marian_python():
    return venvs.ensure(venvs.choose_lock("marian", "cpu"))


def bare_marian(command, *arguments, lines):
    """Marian's output, with none of our code in between."""
    words = [
        marian_python(),
        "-m",
        "pymarian",
        command,
        *map(str, arguments),
        "--cpu-threads",
        "1",
        "--quiet",
    ]
    return subprocess.check_output(
        words, input="".join(f"{line}\n" for line in lines), text=True
    ).splitlines()
