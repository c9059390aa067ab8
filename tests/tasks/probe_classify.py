"""Run in the torch environment, in the tickets' folder: transformers' answers, and other models' heads."""

import json
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.runtime import Runtime
from corpusmill.core.pretrained.tuner import Turn
from corpusmill.tasks.classification.heads import Wanted
from corpusmill.tasks.classification.model import Classifier
from corpusmill.tasks.classification.settings import Labelling

CPU, BEST = Runtime(torch.device("cpu"), 0, 1), "results/tasks/topic/best"
SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
tokenizer = AutoTokenizer.from_pretrained("bert", model_input_names=["input_ids", "attention_mask"])


def opened(folder, labels, task="classify", trained=False, texts=2):
    torch.manual_seed(0)
    settings = Labelling(task=task, seq_length=10, eval_micro_batch_size=4)
    wanted = Wanted(frozenset(labels), frozenset([texts]))
    return Classifier(Path(folder), settings, CPU, trained=trained, wanted=wanted)


def loss(classifier, labels):
    batch = [{"text_a": "ban kol mix", "text_b": "sun " * 9, "label": label} for label in labels]
    return classifier.backward(batch, Turn(1, 0, 2, "cpu", mixed=False))


def saved(name, kind, **more):
    config = AutoConfig.for_model(name, vocab_size=len(tokenizer), pad_token_id=0, **SHAPE, **more)
    for part in (model := kind.from_config(config), tokenizer):
        part.save_pretrained(name)
    return model


def last_layer(network):
    return [layer for layer in network.classifier.modules() if isinstance(layer, torch.nn.Linear)][-1].weight


def said(*arguments, **more):
    try:
        return opened(*arguments, trained=True, **more).labels
    except UserError as error:
        return str(error)


lines = Path("lines.txt").read_text().splitlines()
answers = pipeline("text-classification", BEST)(lines, top_k=None, truncation=True, max_length=12)
found = {"pipeline": [{each["label"]: each["score"] for each in answer} for answer in answers], "heads": {}}
for name in ("distilbert", "roberta", "xlm-roberta"):
    saved(name, AutoModel)
    assert loss(opened(name, "abc"), "abc") > 0
    earlier = saved(name, AutoModelForSequenceClassification, id2label={0: "YES", 1: "NO"})
    found["heads"][name] = [
        [each.labels, torch.equal(last_layer(each.network), last_layer(earlier)), loss(each, each.labels) > 0]
        for each in (opened(name, labels) for labels in (["no", "yes"], ["b", "a"], ["10", "9", "x"]))
    ]
nli = ["contradiction", "entailment", "neutral"]
found["as cases"] = [
    [loss(opened("bert", (), task), own), loss(opened("bert", labels), labels)]
    for task, own, labels in (("MNLI", nli, nli), ("QQP", [0, 1], "01"))
]
found["as it is"] = [
    said("roberta", ["yes"]),
    said("roberta", ["yes", "maybe"]),
    said(BEST, []),
    said("bert", []),
]
saved("roberta", AutoModelForSequenceClassification, num_labels=1)
found["as it is"].append(said("roberta", []))
print(json.dumps(found))
