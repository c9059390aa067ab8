"""`corpusmill train-translation`: one model from prepared files, with the flags of Mozilla's train.py."""

import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from corpusmill.cli.flag_runs import split_words
from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import read_lines
from corpusmill.core.io.locks import sole_run
from corpusmill.core.machine import has_gpu
from corpusmill.core.settings import NAME_PATTERN
from corpusmill.translation.flags import KEYS, Flags, read_flags
from corpusmill.translation.model.existing import find_weights
from corpusmill.translation.model.marian import check_build
from corpusmill.translation.model.options import METRICS
from corpusmill.translation.roles import BY_SACREBLEU, Role, Size, Student
from corpusmill.translation.single import WORK, Single, preset_role
from corpusmill.workflow.config.former_presets import FORMER, FULL, began, trainings
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.building import build

PAIRS_IF_EPOCHS = 512


def _optional(word: str) -> str | None:
    return None if word in ("None", "") else word


def _add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "corpusmill train-translation FLAGS [-- MARIAN'S OPTIONS]"
    add = parser.add_argument
    add("--model_type", required=True, choices=("student", "teacher", "backward"))
    add("--student_model", type=_optional, choices=(*get_args(Size), None), help="default: tiny")
    add("--training_type", choices=("train", "finetune"), default="train")
    add("--teacher_mode", type=_optional, choices=("one-stage", "two-stage", None), help="default: two-stage")
    add("--src", required=True, help="the language that this model reads, a backward model too")
    add("--trg", required=True)
    add(
        "--train_set_prefixes",
        required=True,
        help="comma-separated, each PREFIX.LANG.zst; a teacher takes all but the first as back-translated",
    )
    add("--validation_set_prefix", required=True)
    add("--alignments", type=_optional, help="comma-separated, a file for each prefix; or None")
    add("--src_vocab", required=True, help="a SentencePiece model")
    add("--trg_vocab", required=True)
    add("--best_model_metric", choices=(*METRICS, *BY_SACREBLEU), default="chrf")
    add("--seed", type=int, default=1)
    add("--gpus", type=_optional, help='such as "0 1"')
    add("--workspace", type=int, help="Marian's working memory, in MB")
    add("--marian_dir", type=_optional, help="a build of Marian; default: pymarian")
    add("--artifacts", type=Path, required=True, help="the folder for the results")
    add("--preset", choices=("full", "laptop"), default="full", help="default: full")


def _existing(flag: str, path: str) -> str:
    if not Path(path).is_file():
        raise UserError(f"{flag}: there is no file {path}. Correct the path.")
    return path


def _datasets(given: Namespace) -> dict[str, dict[str, list[str]]]:
    def sides(flag: str, prefixes: list[str]) -> dict[str, list[str]]:
        return {
            column: [_existing(flag, f"{prefix}.{language}.zst") for prefix in prefixes]
            for column, language in (("source", given.src), ("target", given.trg))
        }

    prefixes = given.train_set_prefixes.split(",")
    train = sides("--train_set_prefixes", prefixes)
    if given.alignments:
        train["alignment"] = [_existing("--alignments", file) for file in given.alignments.split(",")]
        if len(train["alignment"]) != len(prefixes):
            raise UserError(f"--alignments: give one file for each of the {len(prefixes)} prefixes, or None.")
    parts = {"original": slice(None)}
    if given.model_type == "teacher" and len(prefixes) > 1:
        parts = {"original": slice(1), "backtranslated": slice(1, None)}
    datasets = {
        name: {column: files[part] for column, files in train.items()} for name, part in parts.items()
    }
    return datasets | {"dev": sides("--validation_set_prefix", [given.validation_set_prefix])}


def _role(given: Namespace, flags: Flags, sources: list[str], preset: str) -> Role:
    languages, finetune = (given.src, given.trg), given.training_type == "finetune"
    role = preset_role(preset, languages, given.model_type, given.student_model or "tiny", finetune)
    chosen: dict[str, Any] = {
        key: value
        for key in ("seed", "best_model_metric", "workspace", "marian_dir")
        if (value := getattr(given, key)) is not None
    }
    chosen |= {"gpus": (given.gpus or "").replace(",", " ").split(), "marian_options": flags.marian_options}
    chosen |= flags.settings | ({"device": "cpu"} if "threads" in flags.settings else {})
    if isinstance(role, Student):
        chosen["quantization"] = None  # It is in the role by now, and no export limits the shape.
    epochs = chosen.pop("epochs", None)
    try:
        role = type(role).model_validate(dict(role) | chosen)
    except ValidationError as invalid:
        error, names = invalid.errors()[0], {key: name for name, key in KEYS.items()}
        key = str(error["loc"][0] if error["loc"] else error["ctx"]["key"])
        problem = error["ctx"]["error"] if error["type"] == "value_error" else error["msg"]
        raise UserError(f"--{names.get(key, key)}: {problem}") from None
    if epochs:
        if role.batch_size == "fit":  # How many of those make an epoch is not known beforehand.
            role = role.model_copy(update={"batch_size": PAIRS_IF_EPOCHS})
        pairs = sum(1 for file in sources for _ in read_lines(Path(file)))
        role = role.model_copy(update={"steps": min(role.steps, -(-epochs * pairs // int(role.batch_size)))})
    return role


def _start(given: Namespace, flags: Flags) -> str | None:
    if flags.pretrained_model is not None:
        return str(find_weights(flags.pretrained_model, "--pretrained-model"))
    if given.training_type == "train":
        return None
    if (earlier := given.artifacts / WORK / "trained/best").is_dir():
        return str(find_weights(str(earlier), "--artifacts"))
    raise UserError(
        "--training_type finetune: name the model to start from, with `-- --pretrained-model FILE`."
    )


def _single(given: Namespace, flags: Flags) -> Single:
    if given.src == given.trg or not all(re.fullmatch(NAME_PATTERN, code) for code in (given.src, given.trg)):
        raise UserError("--src and --trg need two language codes, such as en and de.")
    check_build(given.marian_dir, ["train", "decode"], "--marian_dir")
    datasets = _datasets(given)
    single = Single(
        role=_role(given, flags, sources := datasets["original"]["source"], given.preset),
        languages=(given.src, given.trg),
        datasets=datasets,
        vocabs=(_existing("--src_vocab", given.src_vocab), _existing("--trg_vocab", given.trg_vocab)),
        teacher_mode=given.teacher_mode or "two-stage",
        finetune=given.training_type == "finetune",
        start=_start(given, flags),
        artifacts=given.artifacts,
    )
    if given.preset == FULL and (begun := trainings(single.results, single.home)):
        former = _role(given, flags, sources, FORMER)
        return replace(single, role=former) if began(former, begun) else single
    return single


def _build(single: Single) -> None:
    """The steps form a line, so they are launched in turn, without Snakemake."""
    steps, results = list(single.steps()), single.results
    with sole_run(results):
        build(Graph.of(steps), results, steps)
        single.publish()


def main(parser: ArgumentParser, words: list[str]) -> int:
    _add_arguments(parser)
    own, marians = split_words(words)
    flags = read_flags(marians)
    single = _single(parser.parse_args(own), flags)
    single.refuse_to_overwrite_inputs()
    if flags.passed_over:
        print(f"Training in legs has no use for {', '.join(flags.passed_over)}.", file=sys.stderr)
    if single.role.gpus and single.role.device == "auto" and not has_gpu():
        print("Warning: --gpus is given, but nvidia-smi finds no GPU. Training on the CPU.", file=sys.stderr)
    _build(single)
    print(f"The model, its logs and its translation of the validation set are in {single.artifacts}.")
    return 0
