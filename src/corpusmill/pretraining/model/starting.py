"""The model that training begins with: a new one, or a checkpoint fitted to this entry."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from corpusmill.core.errors import UserError
from corpusmill.core.hub import model_folder
from corpusmill.core.model_folders import read_config
from corpusmill.core.steps.job import Job
from corpusmill.pretraining.choosing import Choosing, lacking_metric
from corpusmill.pretraining.data.settings import Layout, LongPhase
from corpusmill.pretraining.data.vocabulary_file import read_own_tokenizer
from corpusmill.pretraining.model.pretrained import dropout_rates, read_shape, read_weights
from corpusmill.pretraining.model.shapes import GENERATOR
from corpusmill.pretraining.model.weights import Model, Weights, initial_weights, new_model
from corpusmill.pretraining.settings import Architecture, Start, shape_conflict


def start_folder(job: Job) -> Path | None:
    return model_folder(job) if job.inputs("model") or job.raw("model") else None


def note_start(job: Job) -> None:
    """For the receipt and the model card: what the checkpoint decided, and a plan could not know."""
    if folder := start_folder(job):
        hidden, attention = dropout_rates(job.plan["settings"].get("dropout"), folder)
        job.report["settled"] = {
            "model_type": read_config(folder).get("model_type"),
            "dropout": hidden if hidden == attention else {"hidden": hidden, "attention": attention},
        } | (
            {"lowercase": "as the model's tokenizer has it"} if read_own_tokenizer(job.input("vocab")) else {}
        )


def first_model(job: Job, vocab_size: int) -> Model:
    settings, start, seed = job.settings(Architecture), job.settings(Start), job.setting("seed")
    if not (folder := start_folder(job)):
        return new_model(settings, vocab_size, seed, local=start.initialisation == "local")
    shape = read_shape(folder, settings.model_type)
    if problem := lacking_metric(shape.model_type, job.settings(Choosing).best_model_metric):
        raise UserError(f"`best_model_metric`: {problem}")  # Only the checkpoint says that it is a RoBERTa.
    if conflict := shape_conflict(settings, shape, str(folder)):
        raise UserError("`{}`: {}".format(*conflict))
    if vocab_size > shape.vocab_size:
        raise UserError(
            f"The tokenizer of {folder} has {vocab_size} pieces, and its model only {shape.vocab_size}. "
            "Put the model's own tokenizer there."
        )
    shapes, weights = [shape], read_weights(folder, shape, start.new_heads)
    if settings.generator_size:
        if beside := _generator_folder(job, folder):
            shapes.append(read_shape(beside, settings.model_type, is_generator=True))
            weights = _with_generator(weights, read_weights(beside, shapes[1], start.new_heads), beside)
        elif start.new_heads:
            shapes.append(shape.generator(settings.generator_size))
        else:
            raise UserError(
                f"{folder} is only ELECTRA's discriminator. Name its `generator` too, "
                "or set `new_heads: true` to start one at random."
            )
    if missing := {
        name: size for each in shapes for name, size in each.sizes().items() if name not in weights
    }:
        job.say(f"{len(missing)} weights are not in {folder.name}, and start at random")
        weights |= initial_weights(missing, seed)
    length = job.settings(LongPhase).long_seq_length or job.settings(Layout).max_seq_length
    needed = shape.first_position + length
    positions = settings.max_position_embeddings or max(needed, shape.max_position_embeddings)
    if positions < needed:
        raise UserError(
            f"`max_position_embeddings`: {folder} never uses its first {shape.first_position} positions, so "
            f"records of {length} pieces need {needed}. Raise it, or remove it."
        )
    return with_positions(Model(tuple(shapes), weights), positions)


def with_positions(model: Model, count: int) -> Model:
    """New positions repeat the learnt ones, as in Longformer, so that a word still finds its neighbours."""
    name, first = model.shapes[0].positions, model.shapes[0].first_position
    table, rows = model.weights[name], np.arange(count)
    rows[first:] = first + (rows[first:] - first) % (len(table) - first)
    shapes = tuple(replace(shape, max_position_embeddings=count) for shape in model.shapes)
    return Model(shapes, model.weights | {name: table[rows]})


def _generator_folder(job: Job, discriminator: Path) -> Path | None:
    if files := job.raw("generator"):
        return files[0].parent
    folder = next(iter(job.inputs("generator")), discriminator / GENERATOR)
    return folder if folder.is_dir() else None


def _with_generator(weights: Weights, own: Weights, folder: Path) -> Weights:
    for name in sorted(own.keys() & weights.keys()):
        if not np.array_equal(own[name], weights[name]):
            raise UserError(
                f"{folder} and its discriminator differ in {name}, and ELECTRA's two models share their "
                "embeddings. Name a pair that was trained together, or give the discriminator alone and set "
                "`new_heads: true`."
            )
    return own | weights
