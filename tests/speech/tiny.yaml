# The tests' model. Dropout is on, since it is what a careless resume gets wrong.
train: [digits]
dev: digits-dev
test: [digits-test]
mels: 16
speeds: [1.0]
stride: 2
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
