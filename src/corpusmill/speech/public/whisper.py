"""Whisper, which writes its transcript token by token."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import WhisperForConditionalGeneration
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.loading import load_config, load_model, load_tokenizer
from corpusmill.core.pretrained.memory import to_device
from corpusmill.core.pretrained.rows import Example, Rows
from corpusmill.core.pretrained.runtime import Runtime, by_length
from corpusmill.core.steps.job import Job
from corpusmill.speech.public.clips import read_clip
from corpusmill.speech.public.recogniser import Recogniser, Sounds
from corpusmill.speech.public.settings import Hearing

CLIPS_TO_DETECT_BY = 9
NO_TARGET = -100


class Whisper(Recogniser):
    def __init__(self, job: Job, runtime: Runtime, folder: Path, check: Path) -> None:
        super().__init__(job, runtime, folder, check)
        self.tokenizer = load_tokenizer(folder)
        self.network = load_model(WhisperForConditionalGeneration, folder, load_config(folder))
        to_device(self.network, runtime.device)
        # Kept there, they are those of every `generate`, and travel with a fine-tuned model.
        self._generation = self.network.generation_config
        for key in ("language", "task"):
            if value := getattr(self.described, key):
                setattr(self._generation, key, value)
        if job.inputs("train"):
            self.network.get_encoder().embed_positions.requires_grad_(False)  # They are sinusoids.
            self._generation.return_timestamps = False
            self._prompt = self._settle_prompt()

    def _settle_prompt(self) -> list[int]:
        """The tokens that come before the text, as `generate` will give them."""
        generation = self._generation
        prompt = [generation.decoder_start_token_id]
        if getattr(generation, "lang_to_id", None) and getattr(generation, "is_multilingual", True):
            language = (getattr(generation, "language", None) or self._detect_language()).lower().strip("<|>")
            generation.language = TO_LANGUAGE_CODE.get(language, language)
            generation.task = getattr(generation, "task", None) or "transcribe"
            prompt += [
                generation.lang_to_id[f"<|{generation.language}|>"],
                generation.task_to_id[generation.task],
            ]
        no_timestamps = getattr(generation, "no_timestamps_token_id", None)
        return prompt if no_timestamps is None else [*prompt, no_timestamps]

    def _detect_language(self) -> str:
        """By the starting model, which a resumed job loads too before it takes up its checkpoint."""
        train = Rows(self.job.input("train"))
        chosen = sorted({turn * len(train) // CLIPS_TO_DETECT_BY for turn in range(CLIPS_TO_DETECT_BY)})
        votes: Counter[int] = Counter()
        for clip in train.take(chosen):
            features = self._features(read_clip(self.job.input("train_samples"), clip)).input_features
            votes.update(self.network.detect_language(features.to(self.runtime.device)).tolist())
        ((code, count),) = votes.most_common(1)
        language: str = next(token for token, each in self._generation.lang_to_id.items() if each == code)
        self.job.say(
            f"training with `language: {language.strip('<|>')}`, which the model hears in {count} of "
            f"{len(chosen)} training utterances. Set that key if it is wrong."
        )
        return language

    def _pieces(self, lengths: Sequence[int]) -> list[list[int]]:
        """Each clip that fits the window is padded to all of it, whatever is beside it."""
        short = [index for index, length in enumerate(lengths) if length <= self.described.window]
        pieces = by_length(
            [lengths[index] for index in short], self.job.settings(Hearing).eval_micro_batch_size
        )
        long = [[index] for index, length in enumerate(lengths) if length > self.described.window]
        return [*long, *([short[place] for place in piece] for piece in pieces)]

    def _hear(self, sounds: Sounds) -> list[str]:
        reading: dict[str, Any] = {}
        writing: dict[str, Any] = {}
        if len(sounds[0]) > self.described.window:
            # The extractor would cut it. With timestamps, `generate` moves its window along instead.
            if getattr(self._generation, "no_timestamps_token_id", None) is None:
                raise UserError(
                    "This Whisper's generation_config.json has no `no_timestamps_token_id`, which it needs "
                    "for audio that outlasts its window. Take that file from the model that it came from."
                )
            reading, writing = {"truncation": False, "padding": "longest"}, {"return_timestamps": True}
        inputs = self._features(list(sounds), return_attention_mask=True, **reading).to(self.runtime.device)
        tokens = self.network.generate(**inputs, num_beams=1, **writing)
        return list(self.tokenizer.batch_decode(tokens, skip_special_tokens=True))

    def _encode(self, text: str) -> list[int]:
        """Whisper begins with a space, unless that is a token of its own, which `generate` forbids there."""
        spaced, bare = self.tokenizer(
            [f" {text}", text], add_special_tokens=False, split_special_tokens=True
        ).input_ids
        tokens = bare if spaced[0] in (self._generation.begin_suppress_tokens or ()) else spaced
        return [*tokens, self.tokenizer.eos_token_id]

    def _loss(self, sounds: Sounds, targets: Sequence[list[int]]) -> Any:
        read = [torch.tensor([*self._prompt, *target[:-1]]) for target in targets]
        wanted = [torch.tensor([NO_TARGET] * (len(self._prompt) - 1) + target) for target in targets]
        with torch.autocast("cpu", enabled=False):
            inputs = self._features(list(sounds), return_attention_mask=True)
        inputs["decoder_input_ids"] = pad_sequence(
            read, batch_first=True, padding_value=self.tokenizer.eos_token_id
        )
        logits = self.network(**inputs.to(self.runtime.device), use_cache=False).logits
        labels = pad_sequence(wanted, batch_first=True, padding_value=NO_TARGET).to(logits.device)
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), labels.flatten(), ignore_index=NO_TARGET, reduction="sum"
        )

    def hardest(self, train: Rows) -> Example:
        """All audio fills the window, so only the text counts."""
        return max(train, key=lambda clip: len(self._encode(clip["text"])))
