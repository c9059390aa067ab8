"""Run in the torch environment: `make` saves small checkpoints, and `compare` loads what became of them."""

import json
import sys
from pathlib import Path

import tokenizers
import torch
import transformers
from transformers import AutoModelForMaskedLM, AutoModelForSequenceClassification, AutoTokenizer

action, root = sys.argv[1], Path(sys.argv[2])
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
SHAPE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
OWN = {"hidden_dropout_prob": 0.2, "attention_probs_dropout_prob": 0.05, "classifier_dropout": 0.3}
ROBERTA = {"type_vocab_size": 1, "max_position_embeddings": 34, "layer_norm_eps": 1e-5}


def save(name, kind, tokenizer, **config):
    """Its weights are far from their start, where a wrong position or activation would not show."""
    torch.manual_seed(0)
    model = kind(kind.config_class(vocab_size=len(tokenizer), **SHAPE, **OWN, **config))
    for weight in model.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    model.save_pretrained(root / name)
    tokenizer.model_max_length = 32
    tokenizer.save_pretrained(root / name)


def learnt(tokenizer, **options):
    tokenizer.train([str(root / "text.txt")], vocab_size=330, show_progress=False, **options)
    return json.loads(tokenizer.to_str())["model"]


def make():
    bpe = learnt(tokenizers.ByteLevelBPETokenizer(), special_tokens=SPECIAL)
    tokenizer = transformers.RobertaTokenizer(vocab=bpe["vocab"], merges=list(map(tuple, bpe["merges"])))
    save("roberta", transformers.RobertaForMaskedLM, tokenizer, **ROBERTA)
    unigram = learnt(tokenizers.SentencePieceUnigramTokenizer(), special_tokens=SPECIAL, unk_token="<unk>")
    tokenizer = transformers.XLMRobertaTokenizer(vocab=list(map(tuple, unigram["vocab"])))
    save("xlm-roberta", transformers.XLMRobertaForMaskedLM, tokenizer, **ROBERTA)
    cased = learnt(tokenizers.BertWordPieceTokenizer(lowercase=False))
    save(
        "bert", transformers.BertModel, transformers.BertTokenizer(vocab=cased["vocab"], do_lower_case=False)
    )
    texts = json.loads((root / "texts.json").read_text())
    loaded = {name: AutoTokenizer.from_pretrained(root / name) for name in ("roberta", "xlm-roberta", "bert")}
    return {name: each(texts, add_special_tokens=False)["input_ids"] for name, each in loaded.items()}


def compare(job):
    """Each masked word's loss, as transformers has it."""
    model, loading = AutoModelForMaskedLM.from_pretrained(job["model"], output_loading_info=True)
    batch = {name: torch.tensor([record[name] for record in job["records"]]) for name in job["records"][0]}
    ids = batch["input_ids"].masked_fill(batch["input_mask"] == 0, model.config.pad_token_id)
    logits = model(ids, attention_mask=batch["input_mask"], token_type_ids=batch["segment_ids"]).logits
    chosen = logits.take_along_dim(batch["masked_lm_positions"][..., None], 1)
    losses = torch.nn.functional.cross_entropy(chosen.mT, batch["masked_lm_ids"], reduction="none")
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    longest = tokenizer("a " * 999, "b " * 999, truncation=True, return_tensors="pt")
    AutoModelForSequenceClassification.from_pretrained(job["model"])(**longest)
    return {
        "missing": sorted(loading["missing_keys"]),
        "losses": losses[batch["masked_lm_weights"] > 0].tolist(),
        "ids": tokenizer(json.loads((root / "texts.json").read_text()), add_special_tokens=False)[
            "input_ids"
        ],
        "longest": longest["input_ids"].shape[1],
    }


jobs = json.loads((root / "jobs.json").read_text()) if action == "compare" else None
print(json.dumps({name: compare(job) for name, job in jobs.items()} if jobs else make()))
