"""A transformers folder read into arrays: whole, or else refused. It needs no framework."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.core.model_folders import WEIGHTS, read_config
from corpusmill.pretraining.model.shapes import ACTIVATIONS, GENERATOR, ROBERTAS, Shape, require_known_type
from corpusmill.pretraining.model.weights import Model, Weights

# What our encoder takes for granted, of all that a config.json can say.
ASSUMED = {
    "position_embedding_type": "absolute",
    "is_decoder": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
    "num_hidden_groups": 1,
    "inner_group_num": 1,
}
DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob")
FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
OLD_NAMES = {"gamma": "weight", "beta": "bias"}
BODY_PARTS = ("embeddings", "embeddings_project", "encoder", "pooler")


def read_shape(folder: Path, model_type: str, is_generator: bool = False) -> Shape:
    config, where = read_config(folder), folder / "config.json"
    found = require_known_type(config.get("model_type"), folder)
    # A RoBERTa has BERT's records, so it needs no `model_type` of its own.
    if found != model_type and not (found in ROBERTAS and model_type in ("bert", *ROBERTAS)):
        raise UserError(
            f"{where} describes a model of type {found}, and `model_type` is {model_type}. "
            f"Set `model_type: {found}`."
        )
    for key, assumed in ASSUMED.items():
        if config.get(key, assumed) != assumed:
            raise UserError(f"{where}: `{key}` is {config[key]}, and only {assumed} can be pretrained here.")
    given = {field.name: config[field.name] for field in fields(Shape) if field.name in config}
    given["is_generator"] = is_generator
    given["first_position"] = _first_position(config, where) if found in ROBERTAS else 0
    if found in ("bert", *ROBERTAS):
        given["embedding_size"] = config.get("hidden_size")
    elif model_type == "albert":
        given.setdefault("hidden_act", "gelu_new")
    try:
        shape = Shape(**given)
    except TypeError as error:
        raise UserError(f"{where} is incomplete: {error}. Save the model with transformers again.") from None
    if shape.hidden_act not in ACTIVATIONS:
        raise UserError(f"{where}: `hidden_act` is {shape.hidden_act}, and not {' or '.join(ACTIVATIONS)}.")
    if shape.type_vocab_size < 2 and found not in ROBERTAS:
        raise UserError(f"{where}: `type_vocab_size` is below 2, and records have two segments.")
    return shape


def _first_position(config: dict[str, Any], where: Path) -> int:
    if not isinstance(padding := config.get("pad_token_id", 1), int):
        raise UserError(f"{where}: RoBERTa counts its positions from `pad_token_id`. Give that a number.")
    return padding + 1


def dropout_rates(given: float | None, start: Path | None) -> tuple[float, float]:
    """Of hidden states and of attention: the entry's `dropout`, or else those of the checkpoint."""
    if given is not None:
        return float(given), float(given)
    assert start is not None
    config = read_config(start)
    usual = 0.0 if config.get("model_type") == "albert" else 0.1  # transformers' defaults.
    hidden, attention = (config.get(key, usual) for key in DROPOUTS)
    if not all(isinstance(rate, int | float) and 0 <= rate < 1 for rate in (hidden, attention)):
        raise UserError(f"{start / 'config.json'}: its dropout is no number from 0 to 1. Set `dropout`.")
    return float(hidden), float(attention)


def read_weights(folder: Path, shape: Shape, new_heads: bool = False) -> Weights:
    """All of `shape`'s weights. With `new_heads`, less those of its heads that the folder lacks."""
    stored = {_own_name(name, shape): values for name, values in _read_tensors(folder).items()}
    if head := shape.word_head:
        for name, twin in ((shape.words, f"{head.decoder}.weight"), (head.bias, f"{head.decoder}.bias")):
            if twin in stored and not np.array_equal(stored.setdefault(name, stored[twin]), stored[twin]):
                raise UserError(f"{folder}: {twin} differs from {name}, and here the two are one weight.")
    sizes, advice = shape.sizes(), "Check that its weights file belongs with its config.json."
    body = f"{shape.prefix}{shape.body}."
    surplus = [name for name in stored if name.startswith(f"{body}encoder.") and name not in sizes]
    for names, fault in ((shape.body_sizes().keys() - stored, "lacks"), (surplus, "has no place for")):
        if names:
            raise UserError(f"{folder} {fault} {len(names)} weights, among them {min(names)}. {advice}")
    if (missing := sizes.keys() - stored) and not new_heads:
        raise UserError(
            f"{folder} lacks {len(missing)} weights of the pretraining heads, among them {min(missing)}. "
            "It was saved without them, as sentence encoders and classifiers are. To train it further, set "
            "`new_heads: true`: the encoder keeps its weights, and those heads start at random."
        )
    weights = {name: stored[name] for name in sizes if name in stored}
    for name, values in weights.items():
        if values.shape != sizes[name]:
            raise UserError(f"{folder}: {name} has the shape {values.shape}, not {sizes[name]}. {advice}")
        if not np.isfinite(values).all():
            raise UserError(f"{folder}: {name} has values that are not finite. Name another checkpoint.")
    return weights


def read_export(best: Path, model_type: str) -> Model:
    """One of our own."""
    shape = read_shape(best, model_type)
    if model_type != "electra":
        return Model((shape,), read_weights(best, shape))
    generator = read_shape(best / GENERATOR, model_type, is_generator=True)
    return Model((shape, generator), read_weights(best / GENERATOR, generator) | read_weights(best, shape))


def _own_name(stored: str, shape: Shape) -> str:
    """Old checkpoints have TensorFlow's names for a norm's weights, and a bare encoder has no prefix."""
    *path, last = stored.split(".")
    if path and path[0] in BODY_PARTS:
        path.insert(0, shape.body)
    name = ".".join([*path, OLD_NAMES.get(last, last)])
    return name if name.startswith(f"{shape.embeddings}.") else shape.prefix + name


def _read_tensors(folder: Path) -> Weights:
    """Mapped, not loaded. safetensors' own reader for numpy has no bfloat16."""
    if not (files := sorted(folder.glob(WEIGHTS[0]))):
        raise UserError(
            f"{folder} has its weights only in PyTorch's own format. Load it with transformers' "
            "AutoModelForPreTraining (AutoModelForMaskedLM for a generator), call `save_pretrained` on it "
            "and on its tokenizer, and name that folder."
        )
    tensors = {}
    for file in files:
        content = np.memmap(file, mode="r").view(np.ndarray)
        start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        for name, entry in json.loads(content[8:start].tobytes()).items():
            if name != "__metadata__" and entry["dtype"] in FLOATS:
                tensors[name] = _as_float32(content[start:][slice(*entry["data_offsets"])], entry)
    return tensors


def _as_float32(content: NDArray[Any], entry: dict[str, Any]) -> NDArray[np.float32]:
    values = content.view(FLOATS[entry["dtype"]]).reshape(entry["shape"])
    if entry["dtype"] == "BF16":
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, copy=False)
