# The text that models make for other models. {origin} is original, backtranslated or distilled.

clean_monolingual:
  does: One side's monolingual corpora to cleaned, deduplicated lines.
  step: translation/{name}/mono/{side}
  wildcard_constraints: {side: src|trg}
  input: [read_corpus, filter_shard]
  output:
    text: translation/{name}/data/mono_{side}.txt.zst
    ledger: translation/{name}/data/mono_{side}.ledger.json
    dropped: translation/{name}/data/mono_{side}.dropped.jsonl
  script: translation/mono.py
  settings: [corpora.filters.settings.ModelFilters]
  revision: 2
  resources: {mem_per_mb: 1, minutes_per_gb: 40}

filter_shard:
  does: One part of a large text to the rows that its filters drop, for clean_pairs or clean_monolingual.
  step: translation/{name}/filter/{text}/{shard}
  wildcard_constraints: {text: train|mono_src|mono_trg}
  input: [read_corpus]
  output:
    verdicts: translation/{name}/data/verdicts/{text}/{shard}.jsonl.zst
  script: translation/filter_shard.py
  settings: [corpora.filters.settings.ModelFilters]
  revision: 2
  resources: {mem_mb: 900, runtime: 10, minutes_per_gb: 4.5}

translate_shard:
  does: The backward model or the teachers translate a share of a text.
  step: translation/{name}/{origin}/decode/{shard}
  input: [train_marian, adopt_marian_model, clean_pairs, clean_monolingual, check_translator, convert_translator,
          fetch_model, raw]
  output:
    decoded: translation/{name}/data/{origin}/decoded/{shard}.tsv.zst
  stage: derive
  environment: marian
  resources: &decodes
    {gpu: true, mem_mb: 4000, mem_per_mb: 2, runtime: 60, minutes_per_gb: 3000, presets: {full: {mem_mb: 16000}}}
  settings: [translation.roles.Decoding]
  variants:
    backtranslated: {script: translation/back_translate.py, revision: 1}
    distilled: {script: translation/distill.py, revision: 1}
    backtranslated-public: &public
      script: translation/public/back_translate.py
      revision: 1
      settings: []
      environment: torch
      resources:
        {gpu: true, mem_mb: 4000, mem_per_mb: {model: 3}, runtime: 60, minutes_per_gb: {text: 30000, decoded: 3000}}
    distilled-public: {<<: *public, script: translation/public/distill.py}

rescore_shard:
  does: The backward model scores a share of the teachers' translations.
  step: translation/{name}/{origin}/rescore/{shard}
  input: [train_marian, adopt_marian_model, translate_shard, check_translator, convert_translator, fetch_model, raw]
  output:
    scores: translation/{name}/data/{origin}/scores/{shard}.txt.zst
  script: translation/rescore.py
  revision: 1
  stage: derive
  environment: marian
  resources: *decodes
  variants:
    rescored: {}
    rescored-public: {<<: *public, script: translation/public/rescore.py}

gather_translated_pairs:
  does: The shards in one TSV, less the empty and the worst.
  step: translation/{name}/{origin}/gather
  input: [translate_shard, rescore_shard, clean_pairs]
  output:
    pairs: translation/{name}/data/{origin}/pairs.tsv.zst
    ledger: translation/{name}/data/{origin}/ledger.json
    dropped: translation/{name}/data/{origin}/dropped.jsonl
  optional_output:
    sizes: translation/{name}/data/{origin}/sizes.json
  stand_in: {script: translation/stand_in.py, input: clean_pairs}
  script: translation/gather_pairs.py
  revision: 1
  stage: derive

learn_lexicons:
  does: A sample of the pairs to word translation tables, one each way.
  step: translation/{name}/{origin}/lexicons
  input: [clean_pairs, gather_translated_pairs]
  output:
    lexicons: translation/{name}/data/{origin}/aligned/lexicons.npy
  script: translation/lexicons.py
  revision: 1
  resources: &learns_lexicons {sample: align_sample, mem_per_mb: 300, minutes_per_gb: 400}
  variants: &by_origin {original: {stage: data}, backtranslated: {stage: derive}, distilled: {stage: derive}}

align_shard:
  does: A share of the pairs to tokens and their links.
  step: translation/{name}/{origin}/align/{shard}
  input: [clean_pairs, gather_translated_pairs, learn_lexicons]
  output:
    alignments: translation/{name}/data/{origin}/aligned/shards/{shard}.tsv.zst
  script: translation/align.py
  revision: 1
  resources: {mem_mb: 1000, mem_per_mb: {lexicons: 15}, runtime: 10, minutes_per_gb: {pairs: 60}}
  variants: *by_origin

gather_aligned_pairs:
  does: The shards in one TSV, less the pairs without a sound alignment.
  step: translation/{name}/{origin}/aligned
  input: [clean_pairs, gather_translated_pairs, align_shard]
  output:
    aligned: translation/{name}/data/{origin}/aligned/pairs.tsv.zst
    ledger: translation/{name}/data/{origin}/aligned/ledger.json
    dropped: translation/{name}/data/{origin}/aligned/dropped.jsonl
  optional_output:
    sizes: translation/{name}/data/{origin}/aligned/sizes.json
  script: translation/gather_aligned.py
  revision: 1
  resources: {mem_mb: 900, runtime: 10, minutes_per_gb: 3.5}
  variants: *by_origin

learn_shortlist:
  does: The distilled pairs to each source piece's likely translations.
  step: translation/{name}/shortlist
  input: [gather_translated_pairs, train_sentencepiece]
  output:
    shortlist: translation/{name}/data/shortlist.txt
  script: translation/shortlist.py
  revision: 1
  stage: derive
  resources: *learns_lexicons
