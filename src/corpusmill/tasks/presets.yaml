laptop:
  seq_length: 64
  batch_size: 32
  micro_batch_size: 8
  eval_micro_batch_size: 32
  learning_rate: 0.0001
  warmup_steps: 25
  decay_steps: null
  final_rate_share: 0
  weight_decay: 0.01
  clip_norm: 1
  epochs: 1
  steps: null
  leg_steps: 100
  threads: 2

# The usual GLUE settings for BERT-base. Not yet run on a GPU.
full:
  seq_length: 128
  batch_size: 32
  micro_batch_size: 32
  eval_micro_batch_size: 128
  learning_rate: 0.00002
  warmup_steps: 2400
  decay_steps: 36800 # three epochs of MNLI
  final_rate_share: 0
  weight_decay: 0.01
  clip_norm: 1
  epochs: 3
  steps: null
  leg_steps: 2000
  threads: 4
