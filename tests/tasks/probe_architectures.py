"""Run in the torch environment, in the suite's folder: other architectures, one by one and in a batch."""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from corpusmill.core.pretrained.runtime import Runtime
from corpusmill.core.pretrained.tuner import Turn
from corpusmill.tasks.classification.model import Classifier
from corpusmill.tasks.classification.settings import Labelling
from corpusmill.tasks.retrieval.encoder import BiEncoder
from corpusmill.tasks.retrieval.settings import Embedding

CPU = Runtime(torch.device("cpu"), 0, 1)
SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
DECODER = {"decoder_layers": 1, "decoder_attention_heads": 2}
# Some have a first text that is longer than the whole input may be.
rows = list(map(json.loads, Path("results/tasks/qqp/data/eval/qqp-a.jsonl").read_text().splitlines()))
tokenizer = AutoTokenizer.from_pretrained("bert", model_input_names=["input_ids", "attention_mask"])
marks = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": tokenizer.sep_token_id}


def outputs(folder, size):
    sizes = {"seq_length": 10, "eval_micro_batch_size": size}
    torch.manual_seed(0)
    classifier = Classifier(folder, Labelling(task="QQP", **sizes), CPU, trained=False)
    encoder = BiEncoder(folder, Embedding(pooling="mean", **sizes), CPU)
    vectors = encoder.embed("question", encoder.questions([row["text_b"] for row in rows]))
    return [classifier.backward(rows, Turn(1, 0, size, "cpu", mixed=False)), *vectors.flatten()]


agrees = {}
for name in ("bart", "distilbert", "llama", "roberta"):
    config = AutoConfig.for_model(name, **SHAPE, **marks, **DECODER if name == "bart" else {})
    for part in (AutoModel.from_config(config), tokenizer):
        part.save_pretrained(name)
    agrees[name] = bool(np.allclose(outputs(Path(name), 1), outputs(Path(name), 23), atol=1e-5))
print(json.dumps(agrees))
