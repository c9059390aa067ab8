# OpusTrainer's stages, in order. The last of each never ends: the legs decide when training does.
plain:
  train: [original 1.0, until original inf]
one-stage:
  train: [original 0.7, backtranslated 0.3, until original inf]
two-stage:
  pretrain: [original 0.6, backtranslated 0.4, until backtranslated 2]
  finetune: [original 1.0, until original inf]
