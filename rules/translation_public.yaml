# The steps that only transformers' models have. They train, translate and rescore as variants of Marian's kinds.

check_translator:
  does: Whether a public model loads whole, and how it is asked for this pair of languages.
  step: translation/{name}/{model}/check
  input: [fetch_model, raw]
  output:
    wording: translation/{name}/{model}/wording.json
  script: translation/public/check.py
  settings: [translation.roles.Wish]
  revision: 1
  stage: fetch
  environment: torch
  resources: &loads {mem_mb: 3000, mem_per_mb: {model: 4}, minutes_per_gb: 0}

write_tuning_pairs:
  does: The cleaned pairs and the dev pairs to JSON Lines, for a public model to learn from.
  step: translation/{name}/tuning
  input: [clean_pairs, write_evaluation_pairs]
  output:
    train: translation/{name}/data/tuning/train.jsonl
    dev: translation/{name}/data/tuning/dev.jsonl
  script: translation/public/data.py
  revision: 1

convert_translator:
  does: A public model to CTranslate2's form, if that computes the same.
  step: translation/{name}/{model}/convert
  input: [check_translator, train_marian, fetch_model, raw]
  output:
    converted: translation/{name}/{model}/converted/
  script: translation/public/convert.py
  revision: 1
  stage: derive
  environment: torch
  resources: *loads
