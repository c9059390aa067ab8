"""Runs with made-up scores, for the statistics and the tables."""

import numpy as np

from corpusmill.core.scoring.scores import Score, estimate, ratio, resample
from corpusmill.workflow.experiments.runs import Column, Run, Scored

EXAMPLES = 50


def scored(value, split="test", metric="chrf", signature="data:1", corpus=None):
    """Its examples score within a point of `value`, each by its own amount."""
    each = value + np.linspace(-1, 1, EXAMPLES) * np.cos(value)
    measurement = ratio("m", metric, signature, each, np.ones(EXAMPLES), scale=1)
    resampled = resample(measurement)
    _, low, high = estimate(measurement, resampled)
    column = Column(corpus or f"the-{split}", split, metric)
    return {column: Scored(Score("f", "n", "m", *column, value, low, high, EXAMPLES, signature), resampled)}


def run(variant, seed, scores, grid=None, trainer=None, chosen_by=None):
    trainers = [f"{trainer or variant}-{grid}-{seed}"] if seed is not None else []
    return Run(variant, f"f/{variant}.{seed}", seed, grid or {}, trainers, chosen_by, scores)


def runs(variant, *values, **how):
    return [
        run(variant, seed, None if value is None else scored(value, **how))
        for seed, value in enumerate(values, 1)
    ]
