# The tests' models. Dropout is on in each, since it is what a careless resume gets wrong.
translation:
  src: en
  trg: de
  train: [pairs]
  dev: pairs-dev
  test: [pairs-test]
  vocab_size: 100
  dim: 16
  ffn_dim: 32
  heads: 2
  dropout: 0.1
  # A leg is then exactly two epochs, and OpusTrainer's own restore goes wrong at an epoch's end.
  batch_size: 20
  warmup_steps: 10
  workspace: 64
  steps: 60
  leg_steps: 20
  device: cpu
speech:
  train: [digits]
  dev: digits-dev
  test: [digits-test]
  mels: 16
  prologue: {channels: 16, kernel: 5, dropout: 0.1}
  blocks: [{channels: 16, kernel: 5, dropout: 0.1}, {channels: 24, kernel: 3, dilation: 2, dropout: 0.1}]
  epilogue: [{channels: 24, kernel: 1, dropout: 0.1}]
  frequency_mask_width: 2
  batch_size: 8
  learning_rate: 0.02
  warmup_steps: 5
  steps: 120
  leg_steps: 40
  device: cpu
pretraining:
  train: [stories]
  dev: stories-dev
  test: [stories-test]
  vocab_size: 120
  max_seq_length: 32
  max_predictions_per_seq: 5
  dupe_factor: 2
  hidden_size: 32
  num_hidden_layers: 2
  num_attention_heads: 2
  intermediate_size: 48
  dropout: 0.1
  batch_size: 16
  learning_rate: 0.005
  warmup_steps: 5
  steps: 300
  leg_steps: 100
  device: cpu
tasks:
  task: MNLI
  model: pretraining/m
  train: [nli]
  dev: nli-dev
  test: [nli-test]
  seq_length: 32
  batch_size: 16
  learning_rate: 0.003
  warmup_steps: 5
  steps: 150
  leg_steps: 50
  threads: 1
  device: cpu
