# The tests' model. Dropout is on, since it is what a careless resume gets wrong.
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
