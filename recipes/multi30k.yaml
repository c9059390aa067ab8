# English to German captions: Multi30k (Elliott et al. 2016; for non-commercial use).
# Put the files of data/task1/raw, from github.com/multi30k/dataset, in data/multi30k.
corpora:
  multi30k:
    format: parallel
    path: {en: data/multi30k/train.en.gz, de: data/multi30k/train.de.gz}
  multi30k-dev:
    format: parallel
    path: {en: data/multi30k/val.en.gz, de: data/multi30k/val.de.gz}
  multi30k-test:
    format: parallel
    path: {en: data/multi30k/test_2016_flickr.en.gz, de: data/multi30k/test_2016_flickr.de.gz}

translation:
  en-de: {src: en, trg: de, train: [multi30k], dev: multi30k-dev, test: [multi30k-test], preset: laptop}
