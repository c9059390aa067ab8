# For an entry with `model`. The beams are those of Marian's presets, so that scores have the same signature.
laptop: &laptop
  max_words: 150
  max_ratio: 3
  beam_size: 4
  decode_batch_size: 16
  valid_beam_size: 1
  eval_micro_batch_size: 32
  max_length: 256
  batch_size: 16
  micro_batch_size: 8
  learning_rate: 0.0001
  warmup_steps: 25
  decay_steps: null
  final_rate_share: 0
  weight_decay: 0.01
  clip_norm: 1
  epochs: 1
  steps: null
  leg_steps: 200
  threads: 2

# Not yet run on a GPU.
full:
  <<: *laptop
  beam_size: 8
  decode_batch_size: 32
  valid_beam_size: 4
  max_length: 512
  batch_size: 64
  learning_rate: 0.00005
  warmup_steps: 500
  epochs: 3
  leg_steps: 1000
  patience: 5
  threads: 4
