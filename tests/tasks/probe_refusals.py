"""Run in the torch environment, in the suite's folder: what loading says of models that are not right."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import BertConfig, BertForMaskedLM

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.runtime import Runtime
from corpusmill.tasks.classification.model import Classifier
from corpusmill.tasks.classification.settings import Labelling
from corpusmill.tasks.retrieval.encoder import BiEncoder
from corpusmill.tasks.retrieval.settings import Embedding
from corpusmill.tasks.zero_shot.model import LanguageModel

CPU = Runtime(torch.device("cpu"), 0, 1)
SIZES = {"eval_micro_batch_size": 2, "seq_length": 16}


class Planted:
    def __reduce__(self):
        return Path("ran").touch, ()


def copy(source, name, change=None, **config):
    folder = Path(shutil.copytree(source, name))
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    if change:
        change(folder, load_file(folder / "model.safetensors"))
    return folder


def without_a_weight(folder, weights):
    save_file(
        {key: value for key, value in weights.items() if "1.mlp.c_fc.weight" not in key},
        folder / "model.safetensors",
    )


def pickled(extra):
    def change(folder, weights):
        torch.save(
            {key: value.clone() for key, value in weights.items()} | extra, folder / "pytorch_model.bin"
        )
        (folder / "model.safetensors").unlink()

    return change


def with_code(folder, weights):
    (folder / "own.py").write_text("open('ran', 'w')")


def masked(folder, weights):
    BertForMaskedLM(BertConfig.from_pretrained(folder)).save_pretrained(folder)


def causal(folder):
    LanguageModel(folder, CPU)


def encoder(folder):
    BiEncoder(folder, Embedding(**SIZES), CPU)


def classifier(folder):
    Classifier(folder, Labelling(task="QQP", **SIZES), CPU, trained=True)


code = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
sentiment = {"id2label": {"0": "NEGATIVE", "1": "POSITIVE"}}
cases = {
    "a weight missing": (causal, copy("gpt", "a", without_a_weight)),
    "another shape": (encoder, copy("bert", "b", intermediate_size=48)),
    "a layer too many": (encoder, copy("bert", "c", num_hidden_layers=1)),
    "no head": (classifier, Path("bert")),
    "another task's head": (classifier, copy("results/tasks/qqp/best", "d", **sentiment)),
    "masked": (causal, copy("bert", "e", masked)),
    "no CLS": (encoder, Path("gpt")),
    "a blind CLS": (encoder, copy("bert", "i", is_decoder=True)),
    "weights only": (causal, copy("gpt", "f", pickled({}))),
    "a pickled program": (causal, copy("gpt", "g", pickled({"more": Planted()}))),
    "remote code": (causal, copy("gpt", "h", with_code, **code)),
    "a kernel from the hub": (causal, copy("gpt", "k", attn_implementation="lab/kernel")),
}
said = {}
for case, (load, folder) in cases.items():
    try:
        said[case] = load(folder) or "loaded"
    except UserError as error:
        said[case] = str(error)
print(json.dumps(said))
