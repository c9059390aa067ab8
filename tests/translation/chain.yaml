# Laid over tiny.yaml: every stage, each architecture, and each modifier often enough to be met.
mono_src: [mono-en]
mono_trg: [mono-de]
test: []
teachers: 2
ctranslate2: true
dim: 32
learning_rate: 0.02
steps: 80
leg_steps: 40
beam_size: 2
distill_beam_size: 2
modifiers: {UpperCase: 0.02, TitleCase: 0.02, RemoveEndPunct: 0.1, Typos: 0.1, Noise: 0.02}
backward: {architecture: s2s, dim: 16, ffn_dim: 16, batch_size: 10, warmup_steps: 10, learning_rate: 0.02, steps: 40}
student:
  size: tiny
  batch_size: 10
  warmup_steps: 10
  modifiers: {UpperCase: 0.02, TitleCase: 0.02, RemoveEndPunct: 0.1, Typos: 0.1, Noise: 0.02, Tags: 0.02}
  quantization: {steps: 20, leg_steps: 10, batch_size: 10}
