try_step:
  does: For `corpusmill trial`, a trainer's rehearsal, or a step that it needs and that must replace nothing.
  step: trial-{name}
  rule_per_step: true
