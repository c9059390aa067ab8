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
