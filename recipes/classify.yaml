# Does continued pretraining help a classifier with few labels? Its task is to tell from which of six sources
# a sentence on COVID-19 comes. The text is TICO-19's (Anastasopoulos et al. 2020; CC0).
# Put all.en-fr.tmx, from github.com/tico-19/tico-19.github.io, in data/tico19. Then run `python make_csv.py`.
corpora:
  sentences: {format: csv, path: train.csv, columns: &examples {text_a: Sentence, label: Source}}
  sentences-dev: {format: csv, path: dev.csv, columns: *examples}
  sentences-test: {format: csv, path: test.csv, columns: *examples}
  few: {from: sentences, sample: 320, stratify_by: label}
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
    decay_steps: 60
    steps: 60
    leg_steps: 60

tasks:
  source:
    task: classify
    model: *encoder
    train: [few]
    dev: sentences-dev
    test: [sentences-test]
    best_model_metric: macro_f1
    learning_rate: 0.0002
    leg_steps: 40
    threads: 1    # Two runs at once are faster than one on two cores.

experiments:
  adapting:
    of: tasks/source
    variants:
      plain: {}
      adapted: {model: pretraining/adapted}
    seeds: [1, 2, 3]
