# A preset's own keys describe the teachers. `backward` and `student` say how those models differ, `sizes`
# holds the students' shapes, and `cjk` applies where either language is zh, ja or ko.
laptop:
  max_words: 150
  max_ratio: 3
  vocab_size: 2000
  vocab_sample: 50000
  encoder_layers: 1
  decoder_layers: 1
  dim: 64
  ffn_dim: 128
  heads: 4
  dropout: 0
  label_smoothing: 0
  exponential_smoothing: 0.0001
  max_length: 128
  batch_size: 48
  learning_rate: 0.005
  warmup_steps: 150
  inverse_sqrt_steps: 600
  clip_norm: 0
  valid_beam_size: 1
  beam_size: 4
  decode_batch_size: 16
  workspace: 256
  steps: 3000
  leg_steps: 500
  shards: 2
  distill_beam_size: 4
  drop_worst: 0.05
  align_sample: 100000
  # A transformer like the teacher: on a CPU an update of `s2s` takes four times as long.
  backward:
    steps: 1500
    beam_size: 2
  student:
    architecture: ssru
    guided_alignment: 0.1
    modifiers: {UpperCase: 0.005, TitleCase: 0.01, RemoveEndPunct: 0.05, Typos: 0.01, Noise: 0.0005, Tags: 0.0005}
    beam_size: 1
    decode_batch_size: 64
    steps: 4000
    quantization:
      steps: 500
      leg_steps: 250
      batch_size: 48
      learning_rate: 0.0005
      warmup_steps: 50
      inverse_sqrt_steps: 100
  sizes:
    tiny: {encoder_layers: 1, decoder_layers: 1, dim: 64, ffn_dim: 128}
    base: {encoder_layers: 2, decoder_layers: 1, dim: 128, ffn_dim: 256}
    base-memory: {encoder_layers: 2, decoder_layers: 2, dim: 64, ffn_dim: 192}
  cjk:
    vocab_size: 5000

# Mozilla's configs (mozilla/translations, pipeline/train/configs); the teacher is Marian's transformer-big.
# Its `optimizer-delay` is for four GPUs, and so a quarter of ours. Not yet run on a GPU.
full: &full
  max_words: 150
  max_ratio: 3
  vocab_size: 32000
  vocab_sample: 5000000
  byte_fallback: true
  encoder_layers: 6
  decoder_layers: 6
  dim: 1024
  ffn_dim: 4096
  heads: 16
  dropout: 0.1
  label_smoothing: 0.1
  exponential_smoothing: 0.0001
  max_length: 100
  batch_size: fit
  workspace: 12000
  optimizer_delay: 8
  optimizer_params: [0.9, 0.998, 1.0e-9]
  learning_rate: 0.0003
  warmup_steps: 8000
  inverse_sqrt_steps: 8000
  clip_norm: 0
  valid_beam_size: 8
  valid_batch_size: 8
  beam_size: 8
  decode_batch_size: 64
  decode_batch_tokens: 5000
  decode_precision: auto
  steps: 2000000
  leg_steps: 3000
  patience: 20
  threads: 4
  modifiers: {UpperCase: 0.07, TitleCase: 0.05, RemoveEndPunct: 0.2, Typos: 0.05, Noise: 0.0005, Tags: 0.005}
  shards: 32
  distill_beam_size: 8
  drop_worst: 0.05
  align_sample: 500000
  backward:
    architecture: s2s
    encoder_layers: 1
    decoder_layers: 1
    dim: 512
    ffn_dim: 1024
    dropout: 0
    label_smoothing: 0
    optimizer_delay: 4
    optimizer_params: [0.9, 0.999, 1.0e-8]
    learning_rate: 0.0001
    warmup_steps: 1 # With the next, a constant rate.
    inverse_sqrt_steps: 500000
    clip_norm: 1
    modifiers: {}
    valid_beam_size: 12
    valid_batch_size: 64
    beam_size: 12
    decode_batch_tokens: 2000
    decode_precision: float32
    steps: 500000
    leg_steps: 10000
    patience: 5
  student:
    architecture: ssru
    heads: 8
    dropout: 0
    label_smoothing: 0
    guided_alignment: 0.1
    max_length: 200
    maxi_batch: 250
    optimizer_params: [0.9, 0.98, 1.0e-9]
    warmup_steps: 16000
    inverse_sqrt_steps: 32000
    valid_beam_size: 1
    valid_batch_size: 64
    beam_size: 1
    decode_precision: float32
    leg_steps: 5000
    quantization:
      steps: 200000
      leg_steps: 500
      batch_size: fit
      optimizer_delay: 16
      learning_rate: 0.0003
      warmup_steps: 16000
      inverse_sqrt_steps: 32000
  sizes:
    tiny: {encoder_layers: 6, decoder_layers: 2, dim: 256, ffn_dim: 1536}
    base: {encoder_layers: 6, decoder_layers: 2, dim: 512, ffn_dim: 2048}
    base-memory: {encoder_layers: 6, decoder_layers: 4, dim: 384, ffn_dim: 1536}
  cjk: {}

# A model that was begun with these values as `full` keeps them. Its batches are counted in sentences.
full-v1:
  <<: *full
  max_length: 256
  batch_size: 512
  workspace: 20000
  optimizer_delay: 2
  optimizer_params: [0.9, 0.98, 1.0e-9]
  valid_beam_size: 4
  valid_batch_size: 32
  decode_batch_tokens: null
  decode_precision: float32
  leg_steps: 5000
  backward:
    {architecture: s2s, encoder_layers: 1, decoder_layers: 1, dim: 512, ffn_dim: 1024, batch_size: 256, optimizer_delay: 1,
     learning_rate: 0.0001, clip_norm: 1, modifiers: {}, beam_size: 12, steps: 500000, patience: 5}
  student:
    {architecture: ssru, heads: 8, dropout: 0, label_smoothing: 0, guided_alignment: 0.1, batch_size: 2048,
     warmup_steps: 16000, inverse_sqrt_steps: 32000, valid_beam_size: 1, beam_size: 1,
     quantization: {steps: 200000, leg_steps: 1000, batch_size: 4096, optimizer_delay: 4, learning_rate: 0.0003,
                    warmup_steps: 16000, inverse_sqrt_steps: 32000}}
