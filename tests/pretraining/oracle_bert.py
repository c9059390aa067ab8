"""Run in the torch environment: load an export as users do, and score records with it."""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForPreTraining, AutoTokenizer

folder, records, text = sys.argv[1:]
model, loading = AutoModelForPreTraining.from_pretrained(folder, output_loading_info=True)
batch = {name: torch.tensor(rows) for name, rows in json.loads(Path(records).read_text()).items()}
output = model(batch["input_ids"], attention_mask=batch["input_mask"], token_type_ids=batch["segment_ids"])
logits = output.prediction_logits.take_along_dim(batch["masked_lm_positions"][..., None], 1)
losses = torch.nn.functional.cross_entropy(logits.transpose(1, 2), batch["masked_lm_ids"], reduction="none")
answer = {
    "loading": {kind: list(keys) for kind, keys in loading.items()},
    "losses": losses[batch["masked_lm_weights"] > 0].tolist(),
    "ids": AutoTokenizer.from_pretrained(folder)(text, add_special_tokens=False)["input_ids"],
}
print(json.dumps(answer))
