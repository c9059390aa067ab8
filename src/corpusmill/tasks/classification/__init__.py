"""classify, MNLI, QQP and RACE: fine-tuning a model to choose a label."""
