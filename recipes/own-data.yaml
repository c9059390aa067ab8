# From one raw CSV, through a function of your own and a split, to a scored model.
# pairs.csv is synthetic, and comes with this recipe. Put your own in its place.
corpora:
  raw:
    format: csv
    path: pairs.csv
    languages: [en, de]
    columns: {en: English, de: German, score: Score, domain: Domain}
  parts:
    from: raw
    apply: my_code.py:tidy
    filters: {min: {score: 0.5}}
    split: {dev: 200, test: 200, train: rest}

translation:
  en-de: {src: en, trg: de, train: [parts.train], dev: parts.dev, test: [parts.test], preset: laptop, steps: 1000}
