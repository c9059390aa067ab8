# A dense retriever from BERT-base, on Natural Questions (Kwiatkowski et al. 2019; CC BY-SA 3.0) and the 21
# million Wikipedia passages, in DPR's forms (Karpukhin et al. 2020).
# It has passed a dry run, and has never been run in full. Its files have not been fetched to compute a
# checksum, so it gives none: the first run tells the lines to add.
corpora:
  passages:
    format: dpr-passages
    url: https://dl.fbaipublicfiles.com/dpr/wikipedia_split/psgs_w100.tsv.gz
  nq:
    format: dpr-train
    url: https://dl.fbaipublicfiles.com/dpr/data/retriever/biencoder-nq-train.json.gz
  nq-dev:
    format: dpr-train
    url: https://dl.fbaipublicfiles.com/dpr/data/retriever/biencoder-nq-dev.json.gz
  nq-test:
    format: dpr-questions
    url: https://dl.fbaipublicfiles.com/dpr/data/retriever/nq-test.qa.csv

tasks:
  dpr:
    task: RET-FINETUNE-NQ
    model: google-bert/bert-base-uncased
    train: [nq]
    dev: nq-dev
    passages: passages
    test: [nq-test]
    preset: full
