"""A sequence-to-sequence model in CTranslate2, trusted only where it computes what transformers does."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import fresh_folder, read_json, write_json, write_text
from corpusmill.translation.public.codec import Codec, Tokens
from corpusmill.translation.public.network import Transformers

WEIGHTS, SEARCH, REFUSAL = "model.bin", "search.json", "unconverted.txt"
# Of a model's generation_config.json, those that both libraries know.
PENALTIES = ("length_penalty", "repetition_penalty", "no_repeat_ngram_size")
PROBES = ("A man in a red hat reads 12 pages, and then he sleeps.", "No.")
TOLERANCE = 0.002


class CTranslate2:
    name = "ctranslate2"

    def __init__(self, folder: Path, codec: Codec, on_gpu: bool = False, threads: int = 1) -> None:
        self._codec, self._penalties = codec, read_json(folder / SEARCH)
        self._translator = ctranslate2.Translator(
            str(folder), "cuda" if on_gpu else "cpu", intra_threads=threads
        )
        # It takes tokens by name, and its converter makes up those that the tokenizer lacks.
        self._names = dict(enumerate(read_json(folder / "shared_vocabulary.json")))
        self._numbers = {name: number for number, name in reversed(self._names.items())}

    def _named(self, rows: Sequence[Tokens]) -> list[list[str]]:
        return [[self._names.get(token, self._codec.tokenizer.unk_token) for token in row] for row in rows]

    def search(self, sources: Sequence[Tokens], most: int, beam: int, kept: int) -> list[list[Tokens]]:
        forced = self._codec.wording.forced
        results = self._translator.translate_batch(
            self._named(sources),
            self._named([forced] * len(sources)) if forced else None,
            beam_size=beam,
            num_hypotheses=kept,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=most,
            **self._penalties,
        )
        return [[[self._numbers[name] for name in row] for row in each.hypotheses] for each in results]

    def log_probabilities(self, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> list[list[float]]:
        unended = self._named([row[:-1] for row in targets])
        results = self._translator.score_batch(self._named(sources), unended, max_input_length=0)
        return [each.log_probs for each in results]


def _write(network: Any, codec: Codec, folder: Path, quantization: str) -> None:
    tokenizer = copy(codec.tokenizer)
    tokenizer.get_vocab = lambda: codec.tokenizer.get_vocab() | codec.languages

    class Converter(ctranslate2.converters.TransformersConverter):  # type: ignore[misc]
        """It would load the model again, and without our checks."""

        def load_model(self, *arguments: Any, **options: Any) -> Any:
            return network

        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            return tokenizer

    Converter(network.name_or_path).convert(str(folder), quantization=quantization, force=True)
    given = {name: getattr(network.generation_config, name, None) for name in PENALTIES}
    write_json(folder / SEARCH, {name: value for name, value in given.items() if value is not None})


def convert(network: Any, codec: Codec, folder: Path) -> str | None:
    """In float32. If that cannot be done, the folder holds only the reason, which is returned too."""
    limit = codec.wording.limit
    pairs = [[codec.cut(row, limit) for row in side(PROBES)] for side in (codec.sources, codec.targets)]
    with torch.inference_mode():
        expected = np.concatenate(Transformers(network, codec).log_probabilities(*pairs))
    try:
        _write(network, codec, folder, "float32")
        found = np.concatenate(CTranslate2(folder, codec).log_probabilities(*pairs))
        if found.shape == expected.shape and np.allclose(found, expected, TOLERANCE, TOLERANCE):
            return None
        reason = "the converted model gives other probabilities"
    except OSError:
        raise
    except Exception as error:  # The converter meets a model that it does not know with any error at all.
        reason = str(error).partition(" (supported")[0][:300] or type(error).__name__
    write_text(fresh_folder(folder) / REFUSAL, f"{reason}\n")
    return reason


def require_convertible(network: Any, codec: Codec, scratch: Path) -> None:
    if reason := convert(network, codec, scratch / "converted"):
        raise UserError(f"CTranslate2 cannot take this model: {reason}. Unset `ctranslate2`.")


def export(network: Any, codec: Codec, folder: Path, scratch: Path) -> None:
    require_convertible(network, codec, scratch)
    _write(network, codec, folder, "int8")
    codec.tokenizer.save_pretrained(folder / "tokenizer")
