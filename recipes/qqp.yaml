# Quora Question Pairs, from a model on the Hugging Face hub.
# Put GLUE's train.tsv and dev.tsv in data/qqp.
# About 9,000 training rows take minutes on a laptop; all 364,000 take hours.
corpora:
  qqp: {format: qqp, path: data/qqp/train.tsv}
  qqp-dev: {format: qqp, path: data/qqp/dev.tsv}

tasks:
  duplicates:
    task: QQP
    model: sentence-transformers/all-MiniLM-L6-v2
    train: [qqp]
    dev: qqp-dev
    preset: laptop
