laptop:
  vocab_size: 4000
  max_seq_length: 64
  max_predictions_per_seq: 10
  dupe_factor: 10
  shards: 2
  hidden_size: 128
  num_hidden_layers: 2
  num_attention_heads: 4
  intermediate_size: 256
  dropout: 0
  initialisation: local
  batch_size: 32
  learning_rate: 0.0015
  warmup_steps: 200
  decay_steps: 4000
  final_rate_share: 0.02
  weight_decay: 0.01
  clip_norm: 1
  steps: 4000
  leg_steps: 500

# BERT-base (Devlin et al. 2019) at length 128. Not yet run on a GPU.
full:
  vocab_size: 30522
  max_seq_length: 128
  max_predictions_per_seq: 20
  dupe_factor: 5
  shards: 256
  hidden_size: 768
  num_hidden_layers: 12
  num_attention_heads: 12
  intermediate_size: 3072
  dropout: 0.1
  initialisation: normal
  batch_size: 256
  learning_rate: 0.0001
  warmup_steps: 10000
  decay_steps: 1000000
  final_rate_share: 0
  weight_decay: 0.01
  clip_norm: 1
  steps: 1000000
  leg_steps: 5000
  threads: 4
