"""A model as a folder that transformers loads."""

import shutil
from pathlib import Path

from safetensors.numpy import load_file, save_file

from corpusmill.core.files import write_json
from corpusmill.pretraining.bert import LAYER_NORM_EPS, Bert
from corpusmill.pretraining.settings import Architecture
from corpusmill.pretraining.weights import INITIALIZER_RANGE

WEIGHTS = "model.safetensors"


def read_pieces(vocab: Path) -> list[str]:
    return vocab.read_bytes().decode().split("\n")[:-1]


def export_model(model: Bert, vocab: Path, lowercase: bool, folder: Path) -> None:
    pieces = read_pieces(vocab)
    config = model.shape.model_dump(exclude={"dropout"}) | {
        "architectures": ["BertForPreTraining"],
        "vocab_size": len(pieces),
        "pad_token_id": pieces.index("[PAD]"),
        "type_vocab_size": 2,
        "hidden_act": "gelu",
        "hidden_dropout_prob": float(model.shape.dropout),
        "attention_probs_dropout_prob": float(model.shape.dropout),
        "initializer_range": INITIALIZER_RANGE,
        "layer_norm_eps": LAYER_NORM_EPS,
        "tie_word_embeddings": True,
    }
    tokenizer = {
        "tokenizer_class": "BertTokenizer",
        "do_lower_case": lowercase,
        "model_max_length": model.shape.max_position_embeddings,
    }
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer_config.json", tokenizer)
    shutil.copyfile(vocab, folder / "vocab.txt")
    weights = {name: weight.numpy() for name, weight in model.weights.items()}
    save_file(weights, folder / WEIGHTS, metadata={"format": "pt"})


def load_model(folder: Path, shape: Architecture) -> Bert:
    return Bert(shape, load_file(folder / WEIGHTS))
