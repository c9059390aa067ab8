# Under `--sdm conda`, conda brings this, and the step's hashed lock (*.lock) is installed on top of it.
channels:
  - conda-forge
dependencies:
  - conda-forge::python=3.11
