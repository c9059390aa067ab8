"""A model's settings as Marian's training options."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import Field, NonNegativeFloat

from corpusmill.translation.roles import BY_SACREBLEU, Metric, Network

METRICS: tuple[str, ...] = tuple(metric for metric in get_args(Metric) if metric not in BY_SACREBLEU)
"""Marian's own."""
NEVER = "1000000000u"
# Fitted batches take no notice of `mini-batch`, but for the pool: `maxi-batch` times this many pairs.
POOL_UNIT = 1000
# At each start Marian fills the workspace some hundred times to learn what fits. On a CPU a GPU's would take
# hours, and a pool of the same number of batches is that much smaller.
MOST_FITTED_ON_A_CPU = {"workspace": 512, "maxi-batch": 5}


class Lesson(Network):
    """What a trainer is told: the model's own settings, and those that follow from its place in the chain."""

    languages: list[str]
    """From which and into which it translates."""
    reverse: bool = False
    """Its source is the data's second column."""
    curriculum: str = "plain"
    aligned: bool = False
    """The data is tokenised, and has word alignments as a third column."""
    guided_alignment: NonNegativeFloat = 0
    quantize: bool = False
    shares: list[float] = Field(default_factory=list)
    """Of the corpora that lie one after another in the original text."""
    tags: list[str] = Field(default_factory=list)
    """Those that a source may begin with."""


def training_options(
    lesson: Lesson, vocabs: Sequence[str], gpus: int = 0, threads: int = 1
) -> dict[str, Any]:
    """An existing model.npz brings its own shape, which Marian puts before these options."""
    options: dict[str, Any] = _shape(lesson) | _fitting(lesson) | _legs(lesson) | {"vocabs": list(vocabs)}
    options["tied-embeddings-all" if vocabs[0] == vocabs[1] else "tied-embeddings"] = True
    if lesson.guided_alignment:
        options |= {
            "tsv-fields": 3,
            "guided-alignment": "2",
            "guided-alignment-weight": lesson.guided_alignment,
        }
    if lesson.quantize:
        options["quantize-bits"] = 8
    if lesson.batch_size != "fit":
        return options | lesson.marian_options
    # Marian multiplies a fitted batch by its devices. Divided again, an update is the same on any number.
    delay = lesson.optimizer_delay / (gpus or threads)
    options |= {
        "mini-batch-fit": True,
        "mini-batch": POOL_UNIT,
        "optimizer-delay": delay,
    } | lesson.marian_options
    most = {} if gpus else MOST_FITTED_ON_A_CPU
    return options | {name: min(int(options[name]), limit) for name, limit in most.items()}


def pool_size(options: Mapping[str, Any]) -> int:
    """The pairs that Marian reads at once, to sort them by length and cut them into batches."""
    return int(options["mini-batch"]) * int(options["maxi-batch"])


def _shape(lesson: Lesson) -> dict[str, Any]:
    shape = {"enc-depth": lesson.encoder_layers, "dec-depth": lesson.decoder_layers, "dim-emb": lesson.dim}
    if lesson.architecture == "s2s":
        recurrent = {"dim-rnn": lesson.ffn_dim, "dropout-rnn": lesson.dropout, "layer-normalization": True}
        return {"type": "s2s", **shape, **recurrent}
    ssru = {"transformer-decoder-autoreg": "rnn", "dec-cell": "ssru"} if lesson.architecture == "ssru" else {}
    return {
        "type": "transformer",
        **shape,
        **ssru,
        "transformer-dim-ffn": lesson.ffn_dim,
        "transformer-heads": lesson.heads,
        "transformer-ffn-activation": "relu",
        "transformer-dropout": lesson.dropout,
    }


def _fitting(lesson: Lesson) -> dict[str, Any]:
    return {
        "mini-batch": lesson.batch_size,
        "maxi-batch": lesson.maxi_batch,
        # With `sync-sgd`, devices and the delay divide a batch, and do not multiply it.
        "sync-sgd": True,
        "optimizer-delay": lesson.optimizer_delay,
        "cost-type": "ce-mean-words",
        "label-smoothing": lesson.label_smoothing,
        "exponential-smoothing": lesson.exponential_smoothing,
        "optimizer-params": lesson.optimizer_params,
        "learn-rate": lesson.learning_rate,
        "lr-warmup": str(lesson.warmup_steps),
        "lr-decay-inv-sqrt": [str(lesson.inverse_sqrt_steps)],
        "clip-norm": lesson.clip_norm,
        "workspace": lesson.workspace,
    }


def _legs(lesson: Lesson) -> dict[str, Any]:
    return {
        "model": "model.npz",
        "tsv": True,
        "tsv-fields": 2,
        "train-sets": ["stdin"],
        "shuffle": "batches",
        "no-restore-corpus": True,
        # Without cropping Marian would skip long pairs silently, and the leg would end early.
        "max-length": lesson.max_length,
        "max-length-crop": True,
        "valid-sets": ["dev.tsv"],
        "valid-metrics": sorted(METRICS, key=lambda metric: metric != lesson.best_model_metric),
        "valid-mini-batch": lesson.valid_batch_size,
        "valid-max-length": 2 * lesson.max_length,
        "beam-size": lesson.valid_beam_size,
        "normalize": 1,
        "max-length-factor": 2,
        "quiet-translation": True,
        # The shared loop decides when to stop. The end of the input validates and saves, once.
        "early-stopping": 1_000_000_000,
        "valid-freq": NEVER,
        "save-freq": NEVER,
        "overwrite": True,
        "disp-freq": "1u",
        "lr-report": True,
    }
