"""A teacher in CTranslate2's form, and translating with it."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np
import yaml
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.translation.data.vocab import load_vocabulary
from corpusmill.translation.evaluate.decoding import MAX_LENGTH_FACTOR, MAX_PIECES, Decoded, write_plain
from corpusmill.translation.model.folders import model_config, vocabs_of, weights_of
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Decoding

VOCABS = ("source.spm", "target.spm")
POSITIONS = 1024


def export(model: Path, destination: Path, scratch: Path, quantization: str = "int8") -> None:
    with np.load(weights_of(model)) as stored:
        weights = dict(stored)
    config = model_config(weights)
    # The converter takes off exactly one NUL, and its own table of positions is not quite Marian's.
    weights["special:model.yml"] = np.frombuffer(yaml.safe_dump(config).encode() + b"\0", np.int8)
    weights.setdefault("Wpos", _positions(config["dim-emb"]))
    np.savez(scratch / "model.npz", **weights)

    vocabs = vocabs_of([model])
    lists = [scratch / f"{name}.yml" for name in VOCABS]
    for vocabulary, path in zip(map(load_vocabulary, vocabs), lists, strict=True):
        pieces = (vocabulary.id_to_piece(number).replace("'", "''") for number in range(len(vocabulary)))
        write_plain(path, (f"'{piece}': {number}" for number, piece in enumerate(pieces)))
    converter = ctranslate2.converters.MarianConverter(str(scratch / "model.npz"), list(map(str, lists)))
    try:
        converter.convert(str(destination), quantization=quantization)
    except ValueError as error:
        raise UserError(f"CTranslate2 cannot take this model. Unset `ctranslate2`. {error}") from error
    for vocab, name in zip(vocabs, VOCABS, strict=True):
        shutil.copyfile(vocab, destination / name)


def _positions(dim: int) -> NDArray[np.float32]:
    angles = np.outer(np.arange(POSITIONS), 10000.0 ** -np.linspace(0, 1, dim // 2))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def translate(where: Marian, model: Path, settings: Decoding, sources: Sequence[str]) -> Decoded:
    """On the devices that Marian would use."""
    source, target = (load_vocabulary(model / name) for name in VOCABS)
    translator = ctranslate2.Translator(
        str(model),
        device="cuda" if where.on_gpu else "cpu",
        device_index=where.devices.get("devices", 0),
        intra_threads=where.threads,
    )
    started = time.monotonic()
    pieces = source.encode(list(sources), out_type=str)
    results = translator.translate_batch(
        pieces,
        beam_size=settings.beam_size,
        max_batch_size=settings.decode_batch_size,
        max_input_length=MAX_PIECES,
        max_decoding_length=min(POSITIONS, MAX_LENGTH_FACTOR * (1 + max(map(len, pieces)))),
        disable_unk=True,
    )
    translations = [[target.decode(result.hypotheses[0])] for result in results]
    return Decoded(iter(translations), round(time.monotonic() - started, 5))
