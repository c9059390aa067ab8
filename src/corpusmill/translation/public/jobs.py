"""What the steps of a public model do, but for fine-tuning."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.model_folders import WEIGHTS
from corpusmill.core.pretrained.loading import load_tokenizer
from corpusmill.core.pretrained.memory import to_device
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.steps.job import Job
from corpusmill.translation.data import synthesis
from corpusmill.translation.data.shards import write_text
from corpusmill.translation.evaluate import decoding
from corpusmill.translation.public import converted
from corpusmill.translation.public.codec import Codec
from corpusmill.translation.public.network import Transformers, load_network
from corpusmill.translation.public.translator import Engine, Translator
from corpusmill.translation.public.wording import Wording, work_out
from corpusmill.translation.roles import Wish


def check(job: Job) -> None:
    start_torch(job)
    folder = model_folder(job)
    network, tokenizer = load_network(folder), load_tokenizer(folder)
    wording = work_out(job.settings(Wish), job.setting("languages"), folder, tokenizer, network)
    codec = Codec(tokenizer, wording)
    highest = max(*tokenizer.get_vocab().values(), *wording.forced, *codec.sources([""])[0])
    if codec.end is None or highest >= network.get_input_embeddings().num_embeddings:
        raise UserError(f"The tokenizer in {folder} does not fit the model. Check that they belong together.")
    codec.parts("a", codec.sources(["a"])[0])  # It refuses a prompt that leaves no room.
    if job.plan["settings"].get("ctranslate2"):
        converted.require_convertible(network, codec, job.scratch)
    write_json(job.output("wording"), wording.model_dump())
    asked = [f"the codes {wording.src_code} and {wording.trg_code}"] if wording.src_code else []
    asked += [f'the prompt "{wording.prompt}"'] if wording.prompt else []
    job.say(f"the model is given {' and '.join(asked) or 'no prompt and no language codes'}")


def open_codec(job: Job, folder: Path) -> Codec:
    wording = Wording.model_validate(read_json(job.input("wording")))
    return Codec(load_tokenizer(folder), wording, job.plan["settings"].get("hidden_tags", ()))


def _opened(job: Job) -> tuple[Any, Codec]:
    start_torch(job)
    return load_network(folder := model_folder(job)), open_codec(job, folder)


def convert(job: Job) -> None:
    if reason := converted.convert(*_opened(job), job.output("converted")):
        job.say(f"CTranslate2 cannot take this model, so transformers runs it, which is slower: {reason}")


def export(job: Job) -> None:
    converted.export(*_opened(job), job.output("model"), job.scratch)


def _converted(job: Job, codec: Codec) -> Engine | None:
    if not (job.inputs("converted") and (job.input("converted") / converted.WEIGHTS).exists()):
        return None
    try:
        engine = converted.CTranslate2(job.input("converted"), codec, job.on_gpu, job.threads)
        engine.search(codec.sources(["a"]), most=2, beam=1, kept=1)  # Only this loads CUDA's libraries.
    except (RuntimeError, ValueError) as error:
        if not job.on_gpu:
            raise
        job.say(f"CTranslate2 cannot use this GPU, so transformers runs the model: {error}")
        return None
    return engine


@contextmanager
def translator_of(job: Job, folder: Path | None = None) -> Iterator[Translator]:
    runtime, folder = start_torch(job), folder or model_folder(job)
    codec = open_codec(job, folder)
    engine = _converted(job, codec) or Transformers(to_device(load_network(folder), runtime.device), codec)
    yield (translator := Translator(codec, engine, runtime, job.setting("decode_batch_size")))
    job.report["engine"] = engine.name
    job.count(**translator.tell())


def predict(job: Job) -> None:
    with translator_of(job) as translator:

        def translate(sources: list[str]) -> decoding.Decoded:
            started = time.monotonic()
            found = list(translator.translate(sources, job.setting("beam_size")))
            return decoding.Decoded(iter(found), round(time.monotonic() - started, 5))

        decoding.predict(job, translate)
    folder = job.input("converted") if job.inputs("converted") else model_folder(job)
    weights = next(filter(None, (list(folder.glob(each)) for each in (*WEIGHTS, converted.WEIGHTS))))
    job.report["speed"]["weights_bytes"] = sum(file.stat().st_size for file in weights)


def _translate(job: Job, translator: Translator) -> synthesis.Translate:
    return lambda sources, n_best: translator.translate(sources, job.setting("beam_size"), n_best)


def back_translate(job: Job, destination: Path) -> None:
    with translator_of(job) as translator:
        synthesis.back_translate(job, destination, _translate(job, translator))


def distill(job: Job, destination: Path) -> None:
    with translator_of(job) as translator:
        synthesis.distill(job, destination, _translate(job, translator))


def rescore(job: Job, destination: Path) -> None:
    """The log-probability per token that the backward model gives each source, from its translation."""
    with translator_of(job) as translator:
        scored = translator.log_probabilities(synthesis.reversed_pairs(job))
        write_text(destination, (f"{fmean(row):.6f}" for row in scored))
