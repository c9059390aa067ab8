"""Why an entry of `pretraining` cannot be another system's outputs."""

NO_OUTPUTS = (
    "a pretraining score is of masked pieces, which are drawn from the model's own vocabulary, and its loss "
    "needs the model's probabilities. No file of lines can stand for those. To score a model from elsewhere, "
    "name it under `model`, with `steps: 0`."
)
