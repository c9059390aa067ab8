"""A project whose data steps run inside the test's process, which is much faster than launching them."""

import runpy
from contextlib import chdir
from pathlib import Path

import numpy as np

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import commit, fresh_folder
from corpusmill.core.steps.job import Job
from corpusmill.corpora.formats import tfrecord
from corpusmill.pretraining.data.wordpiece import SPECIAL
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import CHECKOUT, Project

CLS, SEP, MASK = 2, 3, 4
# The word `w7` is the piece 7, so a record shows where its text came from. An `x` after it is a second piece.
SUFFIX, WORDS = 5, 21_000
NUMBERED = [*SPECIAL, "##x", *(f"w{number}" for number in range(6, WORDS))]


def numbered_text(documents=20, sentences=90, words=10, suffixed=lambda number: False):
    """Each word is 1000 times its document's number plus its place."""

    def sentence(first):
        return " ".join(f"w{number}{'x' * suffixed(number)}" for number in range(first, first + words))

    return "\n\n".join(
        "\n".join(sentence(1000 * document + words * index) for index in range(sentences))
        for document in range(1, documents + 1)
    )


def columns(*paths):
    rows = [record.data for path in paths if path.stat().st_size for record in tfrecord.read(path, "")]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def segments(records):
    """Each record's segments as they were before masking."""
    ids = records["input_ids"].copy()
    if "masked_lm_ids" in records:
        rows, slots = np.nonzero(records["masked_lm_weights"])
        ids[rows, records["masked_lm_positions"][rows, slots]] = records["masked_lm_ids"][rows, slots]
    masks = records.get("input_mask", records.get("attention_mask")).tolist()
    kinds = records.get("segment_ids", records.get("token_type_ids")).tolist()
    for row, mask, kind in zip(ids.tolist(), masks, kinds, strict=True):
        length, middle = sum(mask), row.index(SEP) + 1
        padding = [0] * (len(row) - length)
        assert (row[0], row[length - 1 :]) == (CLS, [SEP, *padding])
        assert (mask, kind) == ([1] * length + padding, [0] * middle + [1] * (length - middle) + padding)
        yield row[1 : middle - 1], row[middle : length - 1]


class DataProject(Project):
    def __init__(self, folder, text, **settings):
        super().__init__(folder)
        self.write("train.txt", text)
        self.write("dev.txt", "w6 w7 w8\nw9 w10\n")
        self.write("vocab.txt", "\n".join(NUMBERED))
        self.config["corpora"] = {
            name: {"format": "text", "path": f"{name}.txt"} for name in ("train", "dev")
        }
        self.settings = {"train": "train", "dev": "dev", "vocab": "vocab.txt", **settings}
        self.config["pretraining"] = {"m": self.settings}
        self.data = self.results / "pretraining/m/data"
        self.counts = {}

    def make(self):
        self.save_config()
        with chdir(self.folder):
            config = load_config([])
            graph, results = Graph(config), config.folder
            for step in graph.with_ancestors(graph.target("data")):
                staging = fresh_folder(results.staging(step.name))
                job = Job(step.plan(DigestCache(results.root)), results, {}, {"threads": 1}, Path("console"))
                job.scratch.mkdir()
                runpy.run_path(CHECKOUT / "scripts" / step.script)["main"](job)
                for path in step.outputs.values():
                    commit(staging / "outputs" / path, results.root / path)
                self.counts[step.name.removeprefix("pretraining/m/")] = job.report.get("counts")
        return self

    @property
    def shards(self):
        return sorted(self.data.glob("train/*.tfrecord"))

    def records(self):
        return columns(*self.shards)
