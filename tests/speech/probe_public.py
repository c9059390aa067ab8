"""Run in the torch environment: each prepared model through our code, and through transformers' own."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from transformers.models.whisper.english_normalizer import BasicTextNormalizer, EnglishTextNormalizer

from corpusmill.core.pretrained.rows import Rows
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.pretrained.tuner import Tuner, Turn
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.speech.public.clips import read_clip
from corpusmill.speech.public.recogniser import open_recogniser
from corpusmill.speech.public.settings import SpeechTuning


def theirs(folder, sounds, language=None, **options):
    """Each sound alone, as transformers' manual does it."""
    extractor = hf.AutoFeatureExtractor.from_pretrained(folder)
    read = {"sampling_rate": extractor.sampling_rate, "return_tensors": "pt"}
    if isinstance(extractor, hf.WhisperFeatureExtractor):
        model, tokenizer = (
            hf.AutoModelForSpeechSeq2Seq.from_pretrained(folder),
            hf.AutoTokenizer.from_pretrained(folder),
        )
        for sound in sounds:
            is_long = len(sound) > extractor.n_samples
            inputs = extractor(
                sound, **read, **({"truncation": False, "padding": "longest"} if is_long else {})
            )
            tokens = model.generate(**inputs, language=language, return_timestamps=is_long, **options)
            yield " ".join(tokenizer.decode(tokens[0], skip_special_tokens=True).split())
        return
    model, tokenizer = (
        hf.AutoModelForCTC.from_pretrained(folder),
        hf.Wav2Vec2CTCTokenizer.from_pretrained(folder),
    )
    if language:
        tokenizer.set_target_lang(language)
        model.load_adapter(language)
    for sound in sounds:
        yield " ".join(tokenizer.decode(model(**extractor(sound, **read)).logits[0].argmax(-1)).split())


def their_loss(best, sound, text):
    """For each token, of the exported model on one utterance."""
    extractor = hf.AutoFeatureExtractor.from_pretrained(best)
    inputs = extractor(sound, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    if isinstance(extractor, hf.WhisperFeatureExtractor):
        model, tokenizer = (
            hf.AutoModelForSpeechSeq2Seq.from_pretrained(best),
            hf.AutoTokenizer.from_pretrained(best),
        )
        tokenizer.set_prefix_tokens(model.generation_config.language, model.generation_config.task)
        # The tokenizer finds a language's token by its place among all of Whisper's, and this has two.
        start, _, *rest = tokenizer(text).input_ids
        tokens = torch.tensor(
            [[start, model.generation_config.lang_to_id[f"<|{tokenizer.language}|>"], *rest]]
        )
        logits = model(**inputs, decoder_input_ids=tokens[:, :-1]).logits
        return torch.nn.functional.cross_entropy(logits[0, 3:], tokens[0, 4:]).item()
    tokenizer = hf.Wav2Vec2CTCTokenizer.from_pretrained(best)
    labels = tokenizer(text.upper() if "A" in tokenizer.get_vocab() else text, return_tensors="pt").input_ids
    assert tokenizer.unk_token_id not in labels
    model = hf.AutoModelForCTC.from_pretrained(best, ctc_loss_reduction="mean")
    return model(**inputs, labels=labels).loss.item()


def try_case(home, case):
    folder, check = Path(case["model"]), home / "check"
    settings, rows = case["settings"], Rows(home / "clips.jsonl")
    clips, samples = list(rows), home / "samples.f32"
    sounds, seen = [read_clip(samples, clip) for clip in clips], {}

    def job(inputs):
        plan = {
            "step": "probe",
            "settings": settings,
            "inputs": {key: [path] for key, path in inputs.items()},
        }
        return Job(plan, Results(home), {}, {"threads": 1, "device": "cpu"}, Path(os.devnull))

    scoring = job({})
    if case["has_head"]:
        recogniser = open_recogniser(scoring, start_torch(scoring), folder, check)
        seen["ours"] = recogniser.transcribe(clips, samples)
        seen["theirs"] = list(theirs(folder, sounds, **case["asked"]))
        seen["of_a_click"] = recogniser.transcribe([clips[0] | {"length": 100}], samples)

    files = {"train": "train.jsonl", "dev": "clips.jsonl", "labels": "labels.json"}
    training = job(files | {"train_samples": "samples.f32", "dev_samples": "samples.f32"})
    train, opened = Rows(home / "train.jsonl"), []

    def tuner(state):
        def open_objective(runtime):
            opened.append(open_recogniser(training, runtime, folder, check))
            return opened[-1]

        np.random.seed(len(opened))  # As in a new process.
        return Tuner(training, training.settings(SpeechTuning), open_objective, train, state)

    def saved(trainer, name):
        (home / name).mkdir()
        trainer.save(home / name)
        return home / name

    unbroken = tuner(None)
    before = {key: value.clone() for key, value in opened[0].network.state_dict().items()}
    list(unbroken.train(0, 2))
    resumed = tuner(saved(unbroken, "half"))
    seen["losses"] = [[update.loss for update in each.train(2, 4)] for each in (unbroken, resumed)]
    saved(unbroken, "unbroken")
    saved(resumed, "resumed")
    seen["unchanged"] = [
        key for key, value in opened[0].network.state_dict().items() if value.equal(before[key])
    ]
    seen["dev"] = unbroken.validate()
    unbroken.export(best := home / "best")
    seen["ours_tuned"], seen["theirs_tuned"] = (
        opened[0].transcribe(clips, samples),
        list(theirs(best, sounds)),
    )
    seen["loss"] = [
        opened[0].backward(clips[:1], Turn(0, 0, 1, "cpu", False)),
        their_loss(best, sounds[0], clips[0]["text"]),
    ]
    seen["rehearsed"] = len(list(unbroken.rehearse(1)))
    return seen


order = json.loads(Path(sys.argv[1]).read_text())
found = {name: try_case(Path(sys.argv[1]).parent / name, case) for name, case in order["cases"].items()}
normalisers = {"whisper": EnglishTextNormalizer({"colour": "color"}), "whisper-basic": BasicTextNormalizer()}
found["normalised"] = {name: list(map(each, order["texts"])) for name, each in normalisers.items()}
print(json.dumps(found))
