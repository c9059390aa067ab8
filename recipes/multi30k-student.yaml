# The whole chain, from English-German captions to a small 8-bit model: Multi30k (Elliott et al. 2016; for
# non-commercial use). Put the files of data/task1/raw, from github.com/multi30k/dataset, in data/multi30k.
# It has no monolingual text, so cut some from its 29,000 training pairs:
#   mkdir parts
#   for l in en de; do gzip -dc data/multi30k/train.$l.gz | sed -n 1,25000p > parts/pairs.$l; done
#   gzip -dc data/multi30k/train.en.gz | sed -n 25001,27000p > parts/mono.en
#   gzip -dc data/multi30k/train.de.gz | sed -n 27001,29000p > parts/mono.de
corpora:
  multi30k:
    format: parallel
    path: {en: parts/pairs.en, de: parts/pairs.de}
  captions-en: {format: lines, path: parts/mono.en}
  captions-de: {format: lines, path: parts/mono.de}
  multi30k-dev:
    format: parallel
    path: {en: data/multi30k/val.en.gz, de: data/multi30k/val.de.gz}
  multi30k-test:
    format: parallel
    path: {en: data/multi30k/test_2016_flickr.en.gz, de: data/multi30k/test_2016_flickr.de.gz}

translation:
  en-de:
    src: en
    trg: de
    train: [multi30k]
    mono_src: [captions-en]
    mono_trg: [captions-de]
    dev: multi30k-dev
    test: [multi30k-test]
    preset: laptop
    teachers: 2
    teacher_mode: two-stage
    ctranslate2: true
    # Nothing else can run beside these two, so each takes both cores.
    backward: {threads: 2}
    student: {size: tiny, threads: 2}
