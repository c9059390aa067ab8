# From raw text to a retriever: a small BERT, then the inverse cloze task, then fine-tuning on Natural
# Questions (Kwiatkowski et al. 2019; CC BY-SA 3.0) in DPR's forms (Karpukhin et al. 2020).
# recipes/wikitext.yaml describes data/wikitext. A few thousand passages and questions suit a laptop.
corpora:
  wikitext: {format: wikitext, path: "data/wikitext/wiki.train*.tokens"}
  wikitext-dev: {format: wikitext, path: data/wikitext/wiki.valid.tokens}
  wikitext-test: {format: wikitext, path: data/wikitext/wiki.test.tokens}
  passages: {format: dpr-passages, path: data/nq/passages.tsv}
  nq: {format: dpr-train, path: "data/nq/biencoder-train.json*"}
  nq-dev: {format: dpr-train, path: "data/nq/biencoder-dev.json*"}
  nq-test: {format: dpr-questions, path: data/nq/questions.csv}

pretraining:
  small: {model_type: bert, train: [wikitext], dev: wikitext-dev, test: [wikitext-test], preset: laptop}

tasks:
  untrained: {task: RETRIEVER-EVAL, model: pretraining/small, passages: passages, test: [nq-test], preset: laptop}
  cloze: {task: ICT, model: pretraining/small, train: [passages], preset: laptop}
  ict: {task: ICT-ZEROSHOT-NQ, model: tasks/cloze, passages: passages, test: [nq-test], preset: laptop}
  dpr:
    task: RET-FINETUNE-NQ
    model: tasks/cloze
    train: [nq]
    dev: nq-dev
    passages: passages
    test: [nq-test]
    preset: laptop
