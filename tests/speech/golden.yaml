# step: [revision, digest of its outputs on the tests' tiny project]
speech/m/data: [2, "02127837ca713c53"]
speech/m/eval/digits-dev: [2, "f4b2d46f0f8e2b1f"]
speech/m/features/0: [2, "af853fae183f40a6"]
