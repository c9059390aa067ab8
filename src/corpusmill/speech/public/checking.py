"""Before training: the model against its entry, and the training utterances against the model."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokenizers import ByteLevelBPETokenizer, Tokenizer

from corpusmill.core.errors import UserError
from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import Job
from corpusmill.speech.data.checking import select_utterances
from corpusmill.speech.data.transcripts import frames_needed, normalise
from corpusmill.speech.public.description import ADAPTER, DESCRIPTION, TOKENIZER, Description, describe
from corpusmill.speech.public.settings import Prompting

# Whisper's decoder reads the start, the language, the task and "no timestamps" before the text.
PROMPT_TOKENS = 4


def check_model(job: Job) -> None:
    """Its folder has all that the data steps need of the model, so that they never read the weights."""
    folder, check = model_folder(job), job.output("check")
    name = job.report["hub"]["repository"] if "hub" in job.report else str(folder)
    described = describe(folder, name, job.settings(Prompting), needs_head=job.setting("needs_head"))
    write_json(check / DESCRIPTION, asdict(described))
    if described.is_whisper:
        _whispers_tokenizer(folder, name).save(str(check / TOKENIZER), pretty=False)
    if described.adapter:
        (adapter,) = job.raw("adapter") or [_fetch(described.adapter, job.report["hub"])]
        shutil.copyfile(adapter, check / ADAPTER)


def _whispers_tokenizer(folder: Path, name: str) -> Any:
    try:
        if (folder / TOKENIZER).is_file():
            return Tokenizer.from_file(str(folder / TOKENIZER))
        return ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    except Exception as error:  # The library raises nothing narrower.
        raise UserError(
            f"The tokenizer files of {name} cannot be read ({error}). Fetch them again."
        ) from error


def _fetch(file: str, hub: dict[str, str]) -> Path:
    """MMS has over a thousand adapters, so they do not come with the model. This is of the same commit."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(hub["repository"], file, revision=hub["revision"]))
    except Exception as error:  # Its errors share no base.
        raise UserError(
            f"{file} of {hub['repository']} could not be fetched from the Hugging Face hub. Check `language` "
            f"and the network. ({type(error).__name__})"
        ) from error


def check_training_data(job: Job) -> None:
    """Whisper learns the text as it is written, and a CTC model learns it normalised."""
    check, limit = job.input("check"), job.setting("max_duration")
    model = Description.read(check)
    unfit = _for_whisper(model, check) if model.is_whisper else _for_ctc(model)

    def unlearnable(data: dict[str, Any]) -> str | None:
        if not normalise(data["text"]):
            return "empty"
        samples = round(data["duration"] * model.sample_rate)
        return "too_long" if data["duration"] > limit else unfit(data["text"], samples)

    select_utterances(job, unlearnable, has_labels=False, as_written=model.is_whisper)


def _for_ctc(model: Description) -> Callable[[str, int], str | None]:
    return lambda text, samples: "too_short_for_ctc" if model.frames(samples) < frames_needed(text) else None


def _for_whisper(model: Description, check: Path) -> Callable[[str, int], str | None]:
    tokenizer, room = Tokenizer.from_file(str(check / TOKENIZER)), model.most_tokens - PROMPT_TOKENS
    tokenizer.encode_special_tokens = True

    def unfit(text: str, samples: int) -> str | None:
        if samples > model.window:
            return "too_long"
        return (
            "too_many_tokens" if len(tokenizer.encode(f" {text}", add_special_tokens=False)) > room else None
        )

    return unfit
