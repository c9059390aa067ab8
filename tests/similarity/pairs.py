"""Pairs whose cosines are known, and a corpus that filters by them."""

from pathlib import Path

import numpy as np
import yaml

CASES = yaml.safe_load(Path(__file__).with_name("models.yaml").read_text())
COSINES = np.array(CASES["models"]["like-labse"]["cosines"][:2])  # The third pair lacks a side.
LEAST = float(COSINES.mean())


def write_pairs(project, name, rows):
    project.write(f"{name}.tsv", "".join("\t".join(CASES["pairs"][row]) + "\n" for row in rows))
    project.config["corpora"][name] = {"format": "tsv", "path": f"{name}.tsv", "languages": ["en", "de"]}


def similar(parents, least=LEAST, **similarity):
    return {"from": parents, "max_dropped": 1, "filters": {"min_similarity": least, "similarity": similarity}}
