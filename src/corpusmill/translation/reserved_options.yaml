# Marian's options that the steps depend on, each with the config key that serves its purpose, if any.
train:
  after: steps
  after-batches: steps
  after-epochs: steps
  valid-freq: leg_steps
  save-freq: leg_steps
  early-stopping: patience
  mini-batch: batch_size
  mini-batch-fit: batch_size
  mini-batch-words: batch_size
  mini-batch-warmup: batch_size
  task: architecture # It turns mini-batch-fit on.
  max-length: max_length
  seed: seed
  devices: gpus
  cpu-threads: threads
  workspace: workspace
  valid-metrics: best_model_metric
  pretrained-model: finetune
  vocabs: vocab_files
  train-sets: train
  valid-sets: dev
  guided-alignment: student.guided_alignment
  config:
  disp-first:
  disp-freq:
  disp-label-counts:
  keep-best:
  log-level:
  lr-report:
  max-length-crop:
  model:
  no-reload:
  no-restore-corpus:
  overwrite:
  quiet:
  sentencepiece-alphas: # Its sampling has no seed.
  shuffle:
  sync-sgd:
  tsv:
  tsv-fields:
  valid-reset-all:
  valid-reset-stalled:
decode:
  beam-size: beam_size
  mini-batch: decode_batch_size
  devices: gpus
  cpu-threads: threads
  # Each of these changes what a line of the output is.
  alignment:
  config:
  input:
  log-level:
  max-length-crop:
  models:
  n-best:
  no-spm-decode:
  output:
  quiet:
  vocabs:
  word-scores:
