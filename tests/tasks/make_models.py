"""Run in the torch environment: save a tiny BERT and a tiny GPT-2, with random weights."""

import sys
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer, GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

folder, words = Path(sys.argv[1]), sys.argv[2:]
torch.manual_seed(0)

pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "?", *words, *(w.lower() for w in "ABCD")]
tokenizer = BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
config = BertConfig(vocab_size=len(pieces), max_position_embeddings=256, initializer_range=0.1, **shape)
for part in (tokenizer, BertModel(config)):
    part.save_pretrained(folder / "bert")

tokenizer = GPT2Tokenizer().train_new_from_iterator([" ".join(words)], vocab_size=290)
config = GPT2Config(vocab_size=len(tokenizer), n_positions=48, n_embd=32, n_layer=2, n_head=2)
model, optimizer = (model := GPT2LMHeadModel(config)), torch.optim.Adam(model.parameters(), 0.01)
# It half learns the words' order, so that some of its guesses are right.
tokens = tokenizer(" ".join(words), return_tensors="pt").input_ids
for step in range(60):
    row = tokens[:, step % 30 :][:, :48]
    model(row, labels=row).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
for part in (tokenizer, model):
    part.save_pretrained(folder / "gpt")
print("{}")
