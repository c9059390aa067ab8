"""Fine-tuning a sequence-to-sequence model on pairs."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import torch

from corpusmill.core.io.files import write_json
from corpusmill.core.pretrained.memory import longest, to_device
from corpusmill.core.pretrained.rows import Example, Rows
from corpusmill.core.pretrained.runtime import Runtime, by_length
from corpusmill.core.pretrained.tuner import Turn
from corpusmill.translation.evaluate.scoring import corpus_score, metrics_for
from corpusmill.translation.public.codec import Codec, Tokens
from corpusmill.translation.public.network import Transformers, is_opus, load_network
from corpusmill.translation.public.settings import PairTuning
from corpusmill.translation.public.translator import Translator
from corpusmill.translation.public.wording import WORDING

Pair = tuple[Tokens, Tokens]


class PairObjective:
    def __init__(self, folder: Path, codec: Codec, settings: PairTuning, runtime: Runtime) -> None:
        self._codec, self._settings, self._runtime = codec, settings, runtime
        self._length, self._cut, self._seen = min(settings.max_length, codec.wording.limit), 0, 0
        self.network = to_device(load_network(folder), runtime.device)
        self._engine = Transformers(self.network, codec)
        if is_opus(self.network):
            self._keep_marians_constants()

    def _keep_marians_constants(self) -> None:
        """Its positions are not saved with it, and CTranslate2 takes the start's embedding to be zeros."""
        for half in (self.network.get_encoder(), self.network.get_decoder()):
            half.embed_positions.requires_grad_(False)
        start = torch.tensor([self._codec.wording.start], device=self._runtime.device)
        embeddings = self.network.get_decoder().embed_tokens.weight
        embeddings.register_hook(lambda gradient: gradient.index_fill(0, start, 0))

    def _encode(self, examples: Sequence[Example]) -> list[Pair]:
        sources = self._codec.sources([example["source"] for example in examples])
        return list(zip(sources, self._codec.targets([each["target"] for each in examples]), strict=True))

    def _fitted(self, pairs: Sequence[Pair]) -> list[Pair]:
        cut = self._codec.cut
        return [(cut(source, self._length), cut(target, self._length)) for source, target in pairs]

    def backward(self, batch: Sequence[Example], turn: Turn) -> float:
        """The loss is the mean over the whole batch's target tokens."""
        pairs = self._fitted(whole := self._encode(batch))
        self._cut += sum(pair != uncut for pair, uncut in zip(pairs, whole, strict=True))
        self._seen += len(pairs)
        tokens, total = sum(len(target) for _, target in pairs), 0.0
        for number, piece in self._runtime.own(by_length(_lengths(pairs), turn.piece_size)):
            with turn.forward(number):
                logits, labels = self._engine.logits(*zip(*(pairs[index] for index in piece), strict=True))
            loss = torch.nn.functional.cross_entropy(
                logits.float().flatten(0, 1),
                labels.flatten(),
                reduction="sum",
                label_smoothing=self._settings.label_smoothing,
            )
            (loss / tokens).backward()
            total += loss.item() / tokens
        return total

    def hardest(self, train: Rows) -> Example:
        return longest(train, lambda some: _lengths(self._fitted(self._encode(some))), 2 * self._length)

    def validate(self, dev: Sequence[Sequence[Example]]) -> dict[str, float]:
        if self._cut:
            cut = f"{self._cut:,} of this leg's {self._seen:,} pairs were cut to {self._length} tokens"
            self._runtime.say(f"Warning: {cut}. Raise `max_length`, or lower `max_words` to drop them.")
        self._cut = self._seen = 0
        size, beam = self._settings.eval_micro_batch_size, self._settings.valid_beam_size
        translator = Translator(self._codec, self._engine, self._runtime, size, "eval_micro_batch_size")
        examples = [example for corpus in dev for example in corpus]
        pairs = [(example["source"], example["target"]) for example in examples]
        loss = -fmean(each for row in translator.log_probabilities(pairs) for each in row)
        written = [best for best, *_ in translator.translate((source for source, _ in pairs), beam)]
        translator.tell()
        rows = [
            example | {"reference": example["target"], "hypothesis": hypothesis}
            for example, hypothesis in zip(examples, written, strict=True)
        ]
        trg = self._codec.wording.languages[1]
        return {name: corpus_score(rows, name, trg) for name in metrics_for(trg)} | {"loss": loss}

    def export(self, best: Path) -> None:
        """With its languages set, so that transformers' `generate` needs to be told nothing more."""
        wording, generation = self._codec.wording, self.network.generation_config
        generation.decoder_start_token_id = wording.start
        generation.forced_bos_token_id = next(iter(wording.forced), None)
        self.network.save_pretrained(best)
        self._codec.tokenizer.save_pretrained(best)
        write_json(best / WORDING, wording.model_dump())


def _lengths(pairs: Sequence[Pair]) -> list[int]:
    return [len(source) + len(target) for source, target in pairs]
