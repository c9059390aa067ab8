# Does cleaning help? Multi30k (Elliott et al. 2016; for non-commercial use), with half of its pairs spoilt.
# Put the files of data/task1/raw, from github.com/multi30k/dataset, in data/multi30k.
corpora:
  captions: {format: parallel, path: {en: data/multi30k/train.en.gz, de: data/multi30k/train.de.gz}}
  noised: {from: captions, run: python add_noise.py}
  val: {format: parallel, path: {en: data/multi30k/val.en.gz, de: data/multi30k/val.de.gz}}
  flickr2016:
    format: parallel
    path: {en: data/multi30k/test_2016_flickr.en.gz, de: data/multi30k/test_2016_flickr.de.gz}

translation:
  en-de: {src: en, trg: de, train: [noised], dev: val, test: [flickr2016], preset: laptop, steps: 1500}

experiments:
  cleaning:
    of: translation/en-de
    variants:
      uncleaned: {max_ratio: 100, drop_identical: false, drop_wrong_language: false}
      cleaned: {}
    seeds: [1, 2, 3]
