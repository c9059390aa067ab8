# BERT-base on all of RACE's middle-school and high-school exams (Lai et al. 2017; for research only).
# It has passed a dry run, and has never been run in full. Its files have not been fetched to compute a
# checksum, so it gives none: the first run tells the lines to add.
corpora:
  race:
    format: race
    url: &race https://www.cs.cmu.edu/~glai1/data/race/RACE.tar.gz
    path: RACE/train
  race-dev: {format: race, url: *race, path: RACE/dev}
  race-middle: {format: race, url: *race, path: RACE/test/middle}
  race-high: {format: race, url: *race, path: RACE/test/high}

tasks:
  reading:
    task: RACE
    model: google-bert/bert-base-uncased
    train: [race]
    dev: race-dev
    test: [race-middle, race-high]
    preset: full
