# The demo: one small model from each family. Its corpora are synthetic (a toy grammar and espeak-ng voices),
# so its scores show that the workflow works, and say nothing about real language.
#
# Every section is optional, and paths are relative to the folder you run in.
# `corpusmill init RECIPE` starts from a real corpus instead; the recipes folder has them.

seed: 1
results: results

# A path is a file, a folder, a glob or a list. Compression (zst, gz, bz2, xz) is read from the bytes.
corpora:
  synthetic-pairs:
    format: parallel
    path: {en: demo/data/pairs.train.en.zst, de: demo/data/pairs.train.de.zst}
  synthetic-pairs-dev:
    format: parallel
    path: {en: demo/data/pairs.dev.en.zst, de: demo/data/pairs.dev.de.zst}
  synthetic-pairs-test:
    format: parallel
    path: {en: demo/data/pairs.test.en.zst, de: demo/data/pairs.test.de.zst}
  synthetic-few-pairs: {from: synthetic-pairs, sample: 100}

  synthetic-digits: {format: nemo, path: demo/data/digits.train.jsonl}
  synthetic-digits-dev: {format: nemo, path: demo/data/digits.dev.jsonl}
  synthetic-digits-test: {format: nemo, path: demo/data/digits.test.jsonl}

  synthetic-stories: {format: text, path: demo/data/stories.train.txt.gz}
  synthetic-stories-dev: {format: text, path: demo/data/stories.dev.txt.gz}
  synthetic-stories-test: {format: text, path: demo/data/stories.test.txt.gz}

  synthetic-nli: {format: mnli, path: demo/data/nli.train.tsv.gz}
  synthetic-nli-dev: {format: mnli, path: demo/data/nli.dev.tsv.gz}
  synthetic-nli-test: {format: mnli, path: demo/data/nli.test.tsv.gz}

# In each model `dev` chooses the best checkpoint, and `test` never does. The preset fills in every setting
# that is not given; after a run, results/config.resolved.yaml shows them all.
translation:
  en-de:
    src: en
    trg: de
    train: [synthetic-pairs]
    dev: synthetic-pairs-dev
    test: [synthetic-pairs-test]
    preset: laptop
    best_model_metric: chrf
    vocab_size: 200
    steps: 600 # Raise it and run again: training carries on from where it was.
    leg_steps: 200 # Each leg ends with a validation and a checkpoint.
    device: cpu # The default, auto, takes a GPU if there is one.

speech:
  digits:
    train: [synthetic-digits]
    dev: synthetic-digits-dev
    test: [synthetic-digits-test]
    preset: laptop
    steps: 600
    decay_steps: 600 # The learning rate's schedule has a length of its own.
    leg_steps: 200
    device: cpu

pretraining:
  small:
    model_type: bert
    train: [synthetic-stories]
    dev: synthetic-stories-dev
    test: [synthetic-stories-test]
    preset: laptop
    max_seq_length: 48
    steps: 800
    decay_steps: 800
    leg_steps: 200
    device: cpu

tasks:
  nli:
    task: MNLI
    model: pretraining/small # Or a folder, or a name on the Hugging Face hub.
    train: [synthetic-nli]
    dev: synthetic-nli-dev
    test: [synthetic-nli-test]
    preset: laptop
    epochs: 3
    learning_rate: 0.0005
    device: cpu

# Does the translation model need all of its data? Each variant is trained with each seed, and they share
# what they can. The run ends with the table, which is in results/experiments/data-size too.
experiments:
  data-size:
    of: translation/en-de
    variants:
      all pairs: {steps: 200}
      100 pairs: {steps: 200, train: [synthetic-few-pairs]}
    seeds: [1, 2, 3]
