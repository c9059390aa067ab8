# A small ALBERT on WikiText (Merity et al. 2016; CC BY-SA 3.0). recipes/wikitext.yaml describes the files.
corpora:
  wikitext: {format: wikitext, path: "data/wikitext/wiki.train*.tokens"}
  wikitext-dev: {format: wikitext, path: data/wikitext/wiki.valid.tokens}
  wikitext-test: {format: wikitext, path: data/wikitext/wiki.test.tokens}

pretraining:
  small: {model_type: albert, train: [wikitext], dev: wikitext-dev, test: [wikitext-test], preset: laptop}
