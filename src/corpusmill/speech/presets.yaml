laptop:
  sample_rate: 16000
  mels: 40
  normalisation: utterance
  max_duration: 16.7
  speeds: [0.9, 1.0, 1.1]
  stride: 3
  prologue: {channels: 64, kernel: 11, dropout: 0.1}
  blocks:
    - {channels: 64, kernel: 11, dropout: 0.1}
    - {channels: 64, kernel: 11, dropout: 0.1}
    - {channels: 64, kernel: 11, dropout: 0.1}
  repeats: 2
  epilogue:
    - {channels: 128, kernel: 1, dropout: 0.1}
  frequency_masks: 2
  frequency_mask_width: 6
  time_masks: 2
  time_mask_width: 20
  time_mask_share: 0.1
  batch_size: 16
  batch_seconds: 24
  learning_rate: 0.004
  warmup_steps: 100
  decay_steps: 6000
  final_rate_share: 0.02
  weight_decay: 0.01
  clip_norm: 1
  steps: 6000
  leg_steps: 500
  threads: 2

# Jasper 10x5 with dense residuals (Li et al. 2019), on a shorter schedule with AdamW. A model that was
# begun with these values as `full` keeps them.
full-v1: &adamw
  sample_rate: 16000
  mels: 64
  normalisation: per_mel
  max_duration: 16.7
  speeds: [0.9, 1.0, 1.1]
  shards: 64
  stride: 2
  prologue: {channels: 256, kernel: 11, dropout: 0.2}
  blocks:
    - {channels: 256, kernel: 11, dropout: 0.2}
    - {channels: 256, kernel: 11, dropout: 0.2}
    - {channels: 384, kernel: 13, dropout: 0.2}
    - {channels: 384, kernel: 13, dropout: 0.2}
    - {channels: 512, kernel: 17, dropout: 0.2}
    - {channels: 512, kernel: 17, dropout: 0.2}
    - {channels: 640, kernel: 21, dropout: 0.3}
    - {channels: 640, kernel: 21, dropout: 0.3}
    - {channels: 768, kernel: 25, dropout: 0.3}
    - {channels: 768, kernel: 25, dropout: 0.3}
  repeats: 5
  epilogue:
    - {channels: 896, kernel: 29, dilation: 2, dropout: 0.4}
    - {channels: 1024, kernel: 1, dropout: 0.4}
  frequency_masks: 2
  frequency_mask_width: 20
  time_masks: 2
  time_mask_width: 75
  time_mask_share: 0.2
  batch_size: 32
  learning_rate: 0.0005
  warmup_steps: 8000
  decay_steps: 1000000
  decay_power: 2
  final_rate_share: 0.01
  weight_decay: 0.001
  clip_norm: 5
  steps: 1000000
  leg_steps: 5000
  threads: 4

# Jasper 10x5 as its authors trained it: jasper10x5_LibriSpeech_nvgrad_masks.py in NVIDIA's OpenSeq2Seq.
# An epoch of LibriSpeech is 1,100 updates. Not yet run on a GPU.
full:
  <<: *adamw
  frequency_mask_width: 6
  time_mask_width: 6
  batch_size: 256
  micro_batch_size: 32
  precision: auto
  optimizer: novograd
  learning_rate: 0.02
  warmup_steps: 0
  decay_steps: 440000
  final_rate_share: 0.0005
  steps: 440000
  leg_steps: 1100

# Jasper 5x3: one block of each width. Not yet run on a GPU.
5x3:
  <<: *adamw
  blocks:
    - {channels: 256, kernel: 11, dropout: 0.2}
    - {channels: 384, kernel: 13, dropout: 0.2}
    - {channels: 512, kernel: 17, dropout: 0.2}
    - {channels: 640, kernel: 21, dropout: 0.3}
    - {channels: 768, kernel: 25, dropout: 0.3}
  repeats: 3
  decay_steps: 600000
  steps: 600000
