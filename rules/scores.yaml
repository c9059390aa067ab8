gather_scores:
  does: Every model's scores in one table.
  step: scores
  input: [score_translations, score_transcripts, score_masked_words, score_task]
  output:
    scores: scores.tsv
  report: {category: Scores, labels: {Shows: every model}}
  script: scores/gather.py
  revision: 1
  stage: score

tabulate_experiment:
  does: The scores of an experiment's runs to means, differences and the paper's table.
  step: experiments/{name}
  input: [score_translations, score_transcripts, score_masked_words, score_task]
  output:
    markdown: experiments/{name}/table.md
    latex: experiments/{name}/table.tex
    summary: experiments/{name}/summary.tsv
    runs: experiments/{name}/runs.tsv
  script: experiments/tabulate.py
  revision: 1
  stage: score
  resources: {minutes_per_gb: 0}
