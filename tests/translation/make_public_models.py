"""Run in the torch environment: tiny random models of the real classes, for the text in a folder."""

import json
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers as hf

folder = Path(sys.argv[1])
text = {side: (folder / f"data/train.{side}").read_text().splitlines() for side in ("en", "de")}
both = text["en"] + text["de"]
torch.manual_seed(0)


def learn(path, lines):
    """Returns its pieces, with their scores."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            vocab_size=300,
            hard_vocab_limit=False,
            num_threads=1,
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return {model.id_to_piece(number): model.get_score(number) for number in range(3, len(model))}


def numbered(path, pieces):
    path.write_text(json.dumps({piece: number for number, piece in enumerate(dict.fromkeys(pieces))}))
    return str(path)


def save(name, tokenizer, model):
    for part in (tokenizer, model):
        part.save_pretrained(folder / name)


# Weights this large make a translation depend on every token of its source.
shape = {"d_model": 32, "max_position_embeddings": 96, "init_std": 0.3, "scale_embedding": True}
for half in ("encoder", "decoder"):
    shape |= {
        f"{half}_layers": 1,
        f"{half}_attention_heads": 2,
        f"{half}_ffn_dim": 32,
        f"{half}_layerdrop": 0.0,
    }

files = [folder / "opus/source.spm", folder / "opus/target.spm"]
pieces = ["</s>", "<unk>", ">>deu<<", ">>nld<<", *learn(files[0], text["en"]), *learn(files[1], text["de"])]
vocab = numbered(folder / "opus/vocab.json", [*pieces, "<pad>"])
tokenizer = hf.MarianTokenizer(*map(str, files), vocab, source_lang="en", target_lang="de")
pad = tokenizer.pad_token_id
marks = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0, "forced_eos_token_id": 0}
model = hf.MarianMTModel(hf.MarianConfig(vocab_size=pad + 1, activation_function="swish", **marks, **shape))
model.generation_config.bad_words_ids = [[pad]]
save("opus", tokenizer, model)

scores = learn(spm := folder / "m2m/sentencepiece.bpe.model", both)
tokenizer = hf.M2M100Tokenizer(
    numbered(folder / "m2m/vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *scores]), str(spm)
)
size = tokenizer.vocab_size + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
save("m2m", tokenizer, hf.M2M100ForConditionalGeneration(hf.M2M100Config(vocab_size=size, **shape)))

letters = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted({*"".join(both)} - {" "})]
merges = [("▁", letter) for letter in letters[5:]] + [
    tuple(pair) for pair in ("in", "en", "er", "an", "ch", "on")
]
vocab = {piece: number for number, piece in enumerate([*letters, *map("".join, merges)])}
tokenizer = hf.NllbTokenizer(vocab=vocab, merges=merges)
config = hf.M2M100Config(vocab_size=len(tokenizer) + 2, **shape | {"max_position_embeddings": 192})
model = hf.M2M100ForConditionalGeneration(config)
model.lm_head.weight.data[len(vocab) :] *= 0.1  # It would write nothing but language codes.
save("nllb", tokenizer, model)

vocab = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *scores.items()]
tokenizer = hf.T5Tokenizer(vocab=vocab, extra_ids=4, model_max_length=96)
shape = {
    "vocab_size": len(tokenizer) + 3,
    "d_model": 32,
    "d_kv": 16,
    "d_ff": 32,
    "num_layers": 1,
    "num_heads": 2,
}
shape |= {"initializer_factor": 3.0, "decoder_start_token_id": 0}
tasks = {"translation_en_to_de": {"prefix": "in German: "}}
save("t5", tokenizer, hf.T5ForConditionalGeneration(hf.T5Config(task_specific_params=tasks, **shape)))
# CTranslate2 has no converter for this one.
save("long-t5", tokenizer, hf.LongT5ForConditionalGeneration(hf.LongT5Config(local_radius=15, **shape)))
print("{}")
