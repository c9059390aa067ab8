"""Run in the torch environment: load the probe's exports as users do, and repeat their updates."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, AutoModelForPreTraining, AutoTokenizer

root, text = Path(sys.argv[1]), sys.argv[2]
DECAY, BETAS, EPSILON = 0.5, (0.9, 0.98), 0.001


def load(folder):
    kinds = {folder: AutoModelForPreTraining, folder / "generator": AutoModelForMaskedLM}
    loaded = [kind.from_pretrained(at, output_loading_info=True) for at, kind in kinds.items() if at.exists()]
    models = torch.nn.ModuleList(model for model, _ in loaded)
    for generator in models[1:]:
        # A toy generator draws [PAD] too, which PyTorch alone would then leave out of the gradient.
        models[0].get_input_embeddings().padding_idx = None
        generator.electra.embeddings = models[0].electra.embeddings
        generator.generator_lm_head.weight = models[0].electra.embeddings.word_embeddings.weight
    return models, [str(fault) for _, loading in loaded for faults in loading.values() for fault in faults]


def forward(models, batch):
    """transformers' own loss, and its logits in the form of ours."""
    positions, real = batch["masked_lm_positions"].long(), batch["masked_lm_weights"] > 0
    labels = torch.full_like(batch["input_ids"], -100)
    labels[real.nonzero()[:, 0], positions[real]] = batch["masked_lm_ids"][real]
    if len(models) == 2:
        around = {name: batch[name] for name in ("attention_mask", "token_type_ids")}
        words = models[1](batch["masked_ids"], labels=labels, **around)
        found = models[0](batch["decided_on"], labels=batch["decided_on"] != batch["input_ids"], **around)
        return (
            words.loss + 50 * found.loss,
            words.logits.take_along_dim(positions[..., None], 1),
            found.logits,
        )
    pair = "next_sentence_label" if models[0].config.model_type == "bert" else "sentence_order_label"
    around = {"attention_mask": batch["input_mask"], "token_type_ids": batch["segment_ids"]}
    output = models[0](batch["input_ids"], labels=labels, **around, **{pair: batch["next_sentence_labels"]})
    return output[0], output[1].take_along_dim(positions[..., None], 1), output[2].diff()


def lamb(optimizer, decayed):
    """The paper's rule, on top of PyTorch's: AdamW's change, rescaled to the size of each matrix."""
    before = [weight.detach().clone() for weight in decayed]
    optimizer.step()
    for weight, old in zip(decayed, before, strict=True):
        change = weight.data - old
        weight.data = old + optimizer.param_groups[0]["lr"] * old.norm() * change / change.norm()


def compare(folder):
    models, faults = load(folder / "before")
    seen = {"faults": faults, "logits": [], "losses": []}
    named = dict(models.named_parameters())
    spared = [weight for name, weight in named.items() if "bias" in name or "norm" in name.lower()]
    decayed = [weight for weight in named.values() if all(weight is not other for other in spared)]
    groups = [{"params": decayed, "weight_decay": DECAY}, {"params": spared, "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, betas=BETAS, eps=EPSILON)
    for step in range(3):
        batch = {name: torch.tensor(values) for name, values in np.load(folder / f"{step}.npz").items()}
        loss, words, decisions = forward(models, batch)
        differences = words - batch["word_logits"], decisions - batch["decision_logits"]
        seen["logits"].append(max(each.abs().max().item() for each in differences))
        seen["losses"].append([loss.item(), *batch["losses"].tolist()])
        optimizer.zero_grad()
        loss.backward()
        seen["norm"] = torch.nn.utils.clip_grad_norm_(models.parameters(), 1).item()
        for group in optimizer.param_groups:
            group["lr"] = batch["rate"].item()
        lamb(optimizer, decayed) if folder.name == "albert" else optimizer.step()
    pairs = zip(models.parameters(), load(folder / "after")[0].parameters(), strict=True)
    seen["weights"] = max((theirs - ours).abs().max().item() for theirs, ours in pairs)
    seen["encoded"] = dict(AutoTokenizer.from_pretrained(folder / "before")(text, text))
    return seen


def save(model, name, **options):
    model.save_pretrained(root / "saved" / name, **options)
    AutoTokenizer.from_pretrained(root / "bert/before").save_pretrained(root / "saved" / name)


answer = {model_type: compare(root / model_type) for model_type in ("bert", "albert", "electra")}

# Checkpoints as transformers itself writes them, to start from.
(bert,), (albert,), (discriminator, generator) = (load(root / name / "before")[0] for name in answer)
for name, model in {
    "bert": bert,
    "albert": albert,
    "discriminator": discriminator,
    "bare": bert.bert,
}.items():
    save(model, name)
save(generator, "generator")
save(bert.bfloat16(), "halved", max_shard_size="4KB")
print(json.dumps(answer))
