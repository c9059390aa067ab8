# RACE's middle-school exams (Lai et al. 2017; for research only), from a model on the Hugging Face hub.
# Put RACE's train and dev folders in data/race. About 1,000 training articles suit a laptop.
corpora:
  race: {format: race, path: data/race/train/middle}
  race-dev: {format: race, path: data/race/dev/middle}

tasks:
  reading:
    task: RACE
    model: sentence-transformers/all-MiniLM-L6-v2
    train: [race]
    dev: race-dev
    preset: laptop
