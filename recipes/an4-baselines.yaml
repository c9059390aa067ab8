# Our Jasper, trained on AN4, beside wav2vec2 and Whisper as they were published. Neither of those learns from AN4.
# Put the audio of github.com/cmusphinx/an4 (Carnegie Mellon University; see its licence) and its language model, as
# an4.lm, in data/an4. List its test set in test.jsonl, a few of its training speakers in dev.jsonl and the rest in
# train.jsonl, in lines such as
#   {"audio_filepath": "audio/an87-fbbh-b.flac", "text": "ENTER SIX TWO FOUR", "speaker": "fbbh"}
# The two public models are fetched from the Hugging Face hub: 530 MB.
corpora:
  an4: {format: nemo, path: data/an4/train.jsonl}
  an4-dev: {format: nemo, path: data/an4/dev.jsonl}
  an4-test: {format: nemo, path: data/an4/test.jsonl}

speech:
  jasper: {train: [an4], dev: an4-dev, test: [an4-test], preset: laptop}
  jasper-lm: {extends: jasper, language_model: data/an4/an4.lm}
  wav2vec2: {model: facebook/wav2vec2-base-960h, test: [an4-test], preset: laptop}
  # It writes 624 where AN4 has SIX TWO FOUR, and that counts against it.
  whisper: {model: openai/whisper-tiny, language: en, test: [an4-test], preset: laptop}

experiments:
  baselines:
    variants:
      Jasper: speech/jasper
      Jasper with a language model: speech/jasper-lm
      wav2vec2-base-960h: speech/wav2vec2
      whisper-tiny: speech/whisper
