fetch_url:
  does: A file or an archive, shared by the corpora that name it.
  step: downloads/{name}
  output:
    files: downloads/{name}/
  script: corpora/fetch.py
  revision: 1
  resources: {network: true, minutes_per_gb: 0}

read_shard:
  does: Some of the files of a large corpus to checked records, which read_corpus then joins.
  step: corpora/{corpus}/shards/{shard}
  input: [raw]
  output:
    records: corpora/{corpus}/shards/{shard}.records.zst
    tally: corpora/{corpus}/shards/{shard}.tally.json
    dropped: corpora/{corpus}/shards/{shard}.dropped.jsonl
  script: corpora/read.py
  settings: [corpora.settings.Reading]
  revision: 1

read_corpus:
  does: Raw files or other corpora to checked records, with a ledger.
  step: corpora/{corpus}
  input: [raw, fetch_url, read_shard, read_corpus, embed_pairs]
  output:
    records: corpora/{corpus}/records.zst
    ledger: corpora/{corpus}/ledger.json
    dropped: corpora/{corpus}/dropped.jsonl
  optional_output:
    audio: &audio corpora/{corpus}/audio/
    spreads: &spreads corpora/{corpus}/spreads.json
  script: corpora/read.py
  settings: [corpora.settings.Reading]
  resources:
    minutes_per_gb: 10
    by_setting:
      format:
        {parallel: &measured {mem_mb: 900, runtime: 10, minutes_per_gb: 2.8}, jsonl: *measured, wikitext: *measured,
         mnli: *measured, qqp: *measured, race: *measured, dpr-passages: *measured, dpr-train: *measured,
         librispeech: {<<: *measured, minutes_per_gb: 0.3}}
  variants:
    sentences: {revision: 4}
    utterances: {revision: 5, optional_output: {audio: *audio}}
    others: {revision: 4}
    joined: {script: corpora/join_shards.py, revision: 1, resources: {mem_mb: 900, runtime: 10, minutes_per_gb: 0.2}}
    derived: &derived
      script: corpora/derive.py
      settings: [corpora.derived.settings.Derivation]
      optional_output: {spreads: *spreads}
      revision: 3
      resources:
        mem_per_mb: 6
        minutes_per_gb: 60
        by_setting:
          kind: {documents: {mem_per_mb: 0.8, minutes_per_gb: 28}, utterances: &decoded {minutes_per_gb: 1500}}
    # No code of the user's runs, and nothing is remembered of a record.
    streamed:
      <<: *derived
      resources:
        mem_mb: 900
        runtime: 10
        minutes_per_gb: 6
        by_setting: {kind: {documents: {minutes_per_gb: 28}, utterances: *decoded}}
    part: {script: corpora/part.py, settings: [], revision: 1}
