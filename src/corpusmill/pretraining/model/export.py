"""A model as a folder that transformers loads."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from corpusmill.core.io.files import write_json
from corpusmill.pretraining.model.shapes import Shape
from corpusmill.pretraining.model.weights import INITIALIZER_RANGE, Model

CLASSES = {"bert": "BertForPreTraining", "albert": "AlbertForPreTraining", "electra": "ElectraForPreTraining"}


def read_pieces(vocab: Path) -> list[str]:
    return vocab.read_bytes().decode().split("\n")[:-1]


def export_model(model: Model, dropout: float, vocab: Path, lowercase: bool, best: Path) -> None:
    """An ELECTRA's generator gets a folder of its own within `best`."""
    pieces = read_pieces(vocab)
    for shape in model.shapes:
        folder = best / shape.prefix
        tokenizer = {
            # ALBERT's own class would look for a SentencePiece model.
            "tokenizer_class": "BertTokenizer",
            "do_lower_case": lowercase,
            "model_max_length": shape.max_position_embeddings,
        }
        write_json(folder / "config.json", _config(shape, dropout, pieces))
        write_json(folder / "tokenizer_config.json", tokenizer)
        shutil.copyfile(vocab, folder / "vocab.txt")
        weights = {name.removeprefix(shape.prefix): model.weights[name] for name in sorted(shape.sizes())}
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def _config(shape: Shape, dropout: float, pieces: list[str]) -> dict[str, Any]:
    config = asdict(shape) | {
        "architectures": ["ElectraForMaskedLM" if shape.is_generator else CLASSES[shape.model_type]],
        "pad_token_id": pieces.index("[PAD]"),
        "hidden_dropout_prob": float(dropout),
        "attention_probs_dropout_prob": float(dropout),
        "initializer_range": INITIALIZER_RANGE,
        "tie_word_embeddings": True,
    }
    del config["is_generator"]
    if shape.model_type == "bert":
        del config["embedding_size"]
    if shape.model_type == "albert":
        config.update(bos_token_id=pieces.index("[CLS]"), eos_token_id=pieces.index("[SEP]"))
    return config
