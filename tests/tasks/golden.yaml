# step: [revision, digest of its outputs on the tests' tiny project]
tasks/m/data: [1, "43fbd3e42582ce00"]
tasks/m/eval/nli-dev: [1, "d0bf210d524dd8db"]
