# Continuous speech from unseen speakers: the AN4 census database (Carnegie Mellon University; see its licence).
# Put the audio of github.com/cmusphinx/an4 and its language model, as an4.lm, in data/an4. List its test set in
# test.jsonl, a few of its training speakers in dev.jsonl and the rest in train.jsonl, in lines such as
#   {"audio_filepath": "audio/an87-fbbh-b.flac", "text": "ENTER SIX TWO FOUR", "speaker": "fbbh"}
corpora:
  an4: {format: nemo, path: data/an4/train.jsonl}
  an4-dev: {format: nemo, path: data/an4/dev.jsonl}
  an4-test: {format: nemo, path: data/an4/test.jsonl}

speech:
  an4: {train: [an4], dev: an4-dev, test: [an4-test], preset: laptop, language_model: data/an4/an4.lm}
