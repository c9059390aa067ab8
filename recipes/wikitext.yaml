# A small BERT on WikiText (Merity et al. 2016; CC BY-SA 3.0), then MNLI (Williams et al. 2018) from it.
# Put the word-level wiki.*.tokens files in data/wikitext. A few MB of training text suit this preset:
# WikiText-2, or the head of WikiText-103. recipes/mnli.yaml describes data/mnli.
corpora:
  wikitext: {format: wikitext, path: "data/wikitext/wiki.train*.tokens"}
  wikitext-dev: {format: wikitext, path: data/wikitext/wiki.valid.tokens}
  wikitext-test: {format: wikitext, path: data/wikitext/wiki.test.tokens}
  mnli: {format: mnli, path: data/mnli/train.tsv}
  mnli-dev: {format: mnli, path: data/mnli/dev.tsv}

pretraining:
  small: {model_type: bert, train: [wikitext], dev: wikitext-dev, test: [wikitext-test], preset: laptop}

tasks:
  nli: {task: MNLI, model: pretraining/small, train: [mnli], dev: mnli-dev, preset: laptop}
