# BERT-base on all of MNLI (Williams et al. 2018) and of Quora Question Pairs (Iyer et al. 2017), as GLUE has
# them (Wang et al. 2019). GLUE's test files have no labels, so they get predictions and no score.
# It has passed a dry run, and has never been run in full. Its files have not been fetched to compute a
# checksum, so it gives none: the first run tells the lines to add.
corpora:
  mnli:
    format: mnli
    url: &mnli https://dl.fbaipublicfiles.com/glue/data/MNLI.zip
    path: MNLI/train.tsv
  mnli-dev: {format: mnli, url: *mnli, path: MNLI/dev_matched.tsv}
  mnli-dev-mm: {format: mnli, url: *mnli, path: MNLI/dev_mismatched.tsv}
  mnli-test: {format: mnli, url: *mnli, path: MNLI/test_matched.tsv}
  mnli-test-mm: {format: mnli, url: *mnli, path: MNLI/test_mismatched.tsv}
  qqp:
    format: qqp
    url: &qqp https://dl.fbaipublicfiles.com/glue/data/QQP-clean.zip
    path: QQP*/train.tsv
  qqp-dev: {format: qqp, url: *qqp, path: QQP*/dev.tsv}
  qqp-test: {format: qqp, url: *qqp, path: QQP*/test.tsv}

tasks:
  nli:
    task: MNLI
    model: google-bert/bert-base-uncased
    train: [mnli]
    dev: mnli-dev
    test: [mnli-dev-mm, mnli-test, mnli-test-mm]
    preset: full
  duplicates:
    task: QQP
    model: google-bert/bert-base-uncased
    train: [qqp]
    dev: qqp-dev
    test: [qqp-test]
    preset: full
