# Spoken digits: the Free Spoken Digit Dataset (Jackson and contributors; CC BY-SA 4.0).
# Put the recordings folder of github.com/Jakobovski/free-spoken-digit-dataset in data/fsdd, and list takes
# 0-4 in test.jsonl (the official split), 5-7 in dev.jsonl and the rest in train.jsonl, in lines such as
#   {"audio_filepath": "recordings/0_george_10.wav", "text": "zero"}
corpora:
  fsdd: {format: nemo, path: data/fsdd/train.jsonl}
  fsdd-dev: {format: nemo, path: data/fsdd/dev.jsonl}
  fsdd-test: {format: nemo, path: data/fsdd/test.jsonl}

speech:
  digits: {train: [fsdd], dev: fsdd-dev, test: [fsdd-test], preset: laptop}
