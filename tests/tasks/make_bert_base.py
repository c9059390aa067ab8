"""Run in the torch environment: save a BERT-base with random weights, and another model's tokenizer."""

import sys

import torch
from transformers import AutoTokenizer, BertConfig, BertModel

torch.manual_seed(0)
for part in (AutoTokenizer.from_pretrained(sys.argv[1]), BertModel(BertConfig())):
    part.save_pretrained(sys.argv[2])
print("{}")
