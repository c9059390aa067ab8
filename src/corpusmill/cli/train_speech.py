"""`corpusmill train-speech`: the flags of MindSpore's Jasper to a config of one model, which then runs."""

import os
import re
from argparse import SUPPRESS, ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from corpusmill.cli.flag_runs import add_run_flags, run_config, split_words, take_run_flags
from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import read_lines
from corpusmill.core.machine import visible_gpus
from corpusmill.corpora.paths import at_home, find_files
from corpusmill.corpora.settings import KINDS
from corpusmill.speech.settings import Speech

FORMATS = [name for name, kind in KINDS.items() if kind == "utterances"]
# The keys whose flags have the original's names.
FLAGS = {
    "train": ["--train_manifest"],
    "dev": ["--val_manifest", "--dev_manifest"],
    "test": ["--test_manifest"],
    "labels": ["--labels_path"],
    "pretrained": ["--pre_trained_model_path"],
    "device": ["--device_target"],
}


def _value(word: str) -> Any:
    """A list or mapping is written as in a config. The settings model reads all else from text."""
    try:
        return yaml.safe_load(word) if word.startswith(("[", "{")) or word == "null" else word
    except yaml.YAMLError:
        raise ValueError(word) from None


def _add_flags(parser: ArgumentParser) -> None:
    def add(*names: str, **options: Any) -> None:
        dashed = ["--" + name[2:].replace("_", "-") for name in names]
        parser.add_argument(*dict.fromkeys([*names, *dashed]), **options)

    paths: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PATH", "default": []}
    add(*FLAGS["train"], dest="train", **paths, help="manifests or folders to train on")
    add(*FLAGS["dev"], dest="dev", **paths, help="together they choose the best model")
    add(*FLAGS["test"], dest="test", **paths, help="each is scored")
    add("--format", choices=FORMATS, help="of the manifests (default: told from their contents)")
    add("--allow_commands", action="store_true", help="run the commands in a Kaldi folder's wav.scp")
    add(*FLAGS["labels"], dest="labels", metavar="FILE", help="default: the training text's characters")
    add(*FLAGS["pretrained"], dest="pretrained", metavar="FOLDER", help="an earlier run's `best`")
    add("--is_distributed", action="store_true", help="a worker on each GPU, or two on the CPU")
    add(*FLAGS["device"], dest="device", type=str.upper, choices=("GPU", "CPU"), help="default: a GPU if any")
    add("--device_id", type=int, metavar="N", help="the GPU to use, unless distributed")
    add("--results", "--ckpt_path", default="results", metavar="FOLDER", help="default: results")
    add("--name", default="jasper", help="of the model's folder in the results (default: jasper)")
    add_run_flags(parser)
    for key in sorted(Speech.model_fields.keys() - FLAGS.keys()):
        about = Speech.about(key).replace("%", "%%")
        add(f"--{key}", type=_value, default=SUPPRESS, metavar="X", help=about)


def _format_of(pattern: str, flag: str, results: Path) -> str:
    path = at_home(pattern)
    if not path.is_dir():
        path = Path(find_files([pattern], flag, results)[0])
    if path.name == "wav.scp" or (path / "wav.scp").exists():
        return "kaldi"
    if (path / "clips").is_dir():
        return "commonvoice"
    if path.is_dir() or ".trans.txt" in path.name:
        return "librispeech"
    line = next((line.strip() for line in read_lines(path) if line.strip()), "")
    if line.startswith(("[", "{")):
        return "jasper" if line.startswith("[") else "nemo"
    return "commonvoice" if "sentence" in line.lower().split("\t") else "deepspeech"


def speech_config(given: dict[str, Any]) -> dict[str, Any]:
    name, results, form, commands = (
        given.pop(key) for key in ("name", "results", "format", "allow_commands")
    )
    corpora: dict[str, dict[str, Any]] = {}
    for split in ("train", "dev", "test"):
        groups = [given[split]] if split == "dev" and given[split] else [[path] for path in given[split]]
        given[split] = [f"{name}-{split}" + f"-{n + 1}" * (len(groups) > 1) for n in range(len(groups))]
        for corpus, paths in zip(given[split], groups, strict=True):
            corpora[corpus] = {
                "format": form or _format_of(paths[0], FLAGS[split][0], Path(results)),
                "path": paths,
            }
            if commands and corpora[corpus]["format"] == "kaldi":
                corpora[corpus]["allow_commands"] = True
    given["device"] = given["device"] and given["device"].lower()
    if given.pop("is_distributed"):
        given.setdefault("workers", (given["device"] != "cpu" and len(visible_gpus())) or 2)
    model = {key: value for key, value in given.items() if value or key not in FLAGS}
    return {"results": results, "corpora": corpora, "speech": {name: model}}


def _in_flags(name: str, text: str) -> str:
    name = re.escape(name)
    key = re.compile(rf"^(?:speech\.{name}\.(\w+)|corpora\.{name}-([a-z]+)[-\d]*\.path)", re.MULTILINE)
    text = key.sub(lambda found: FLAGS.get(found[1] or found[2], [f"--{found[1]}"])[0], text)
    return text.replace("`pretrained`", FLAGS["pretrained"][0])


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = (
        "corpusmill train-speech --train_manifest PATH --val_manifest PATH [flags] [-- Snakemake's]"
    )
    _add_flags(parser)
    own, snakemakes = split_words(words)
    given = vars(parser.parse_args(own))
    flags = [*take_run_flags(given), *snakemakes]
    if (gpu := given.pop("device_id")) is not None and not given["is_distributed"]:
        _choose_gpu(gpu)
    config = speech_config(given)
    run_config(config, flags, partial(_in_flags, *config["speech"]))


def _choose_gpu(place: int) -> None:
    """Among those that a scheduler may have given."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if place < 0 or (visible is not None and place >= len(visible.split(","))):
        raise UserError(f"--device_id: there is no GPU {place}. They are counted from 0.")
    os.environ["CUDA_VISIBLE_DEVICES"] = str(place) if visible is None else visible.split(",")[place]
