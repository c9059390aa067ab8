# MNLI (Williams et al. 2018), from a model on the Hugging Face hub.
# Put GLUE's train.tsv in data/mnli, and a labelled dev file (such as dev_matched.tsv) there as dev.tsv.
# About 9,000 training rows take minutes on a laptop; all 393,000 take hours.
corpora:
  mnli: {format: mnli, path: data/mnli/train.tsv}
  mnli-dev: {format: mnli, path: data/mnli/dev.tsv}

tasks:
  nli:
    task: MNLI
    model: sentence-transformers/all-MiniLM-L6-v2
    train: [mnli]
    dev: mnli-dev
    preset: laptop
