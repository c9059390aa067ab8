# The tests' model. Dropout is on, since it is what a careless resume gets wrong.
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
