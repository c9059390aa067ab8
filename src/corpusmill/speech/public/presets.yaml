laptop: &laptop
  max_duration: 30
  batch_size: 8
  micro_batch_size: 4
  eval_micro_batch_size: 8
  learning_rate: 0.00003
  warmup_steps: 25
  decay_steps: null
  final_rate_share: 0
  weight_decay: 0.01
  clip_norm: 1
  epochs: 3
  steps: null
  leg_steps: 100
  threads: 2

# Not yet run on a GPU.
full:
  <<: *laptop
  batch_size: 32
  micro_batch_size: 8
  eval_micro_batch_size: 16
  warmup_steps: 500
  epochs: 10
  leg_steps: 1000
  threads: 4
