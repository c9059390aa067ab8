# Does continued pretraining help a classifier with few labels? Its task is to tell from which of six sources
# a sentence on COVID-19 comes. The text is TICO-19's (Anastasopoulos et al. 2020; CC0).
# Put all.en-fr.tmx, from github.com/tico-19/tico-19.github.io, in data/tico19. Then run `python make_csv.py`.
corpora:
  train: {format: csv, path: train.csv, columns: &examples {text_a: Sentence, label: Source}}
  dev: {format: csv, path: dev.csv, columns: *examples}
  test: {format: csv, path: test.csv, columns: *examples}
  few: {from: train, sample: 320, stratify_by: label}
  # The same files without their labels. No test sentence is among them.
  text: {format: csv, path: train.csv, columns: {text: Sentence}}
  text-dev: {format: csv, path: dev.csv, columns: {text: Sentence}}

pretraining:
  adapted:
    model: &encoder sentence-transformers/all-MiniLM-L6-v2
    new_heads: true    # It was published without the head that guesses masked words.
    train: [text]
    dev: text-dev
    learning_rate: 0.0001
    warmup_steps: 10
    decay_steps: 100
    steps: 100
    leg_steps: 50
    threads: 2

tasks:
  source:
    task: classify
    model: *encoder
    train: [few]
    dev: dev
    test: [test]
    best_model_metric: macro_f1
    batch_size: 16
    learning_rate: 0.0002
    epochs: 4
    leg_steps: 40

experiments:
  adapting:
    of: tasks/source
    variants:
      as published: {}
      pretrained further: {model: pretraining/adapted}
    seeds: [1, 2, 3]
