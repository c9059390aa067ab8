# step: [revision, digest of its outputs on the tests' tiny project]
speech/m/data: [3, "478b7f23c0c449ad"]
speech/m/eval/digits-dev: [3, "2118a1a7884cd8cb"]
speech/m/features/0: [2, "af853fae183f40a6"]
