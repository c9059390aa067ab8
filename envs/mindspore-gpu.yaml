# As python.yaml, with the CUDA libraries that MindSpore's wheel needs and does not bring.
channels:
  - conda-forge
dependencies:
  - conda-forge::python=3.11
  - conda-forge::cudatoolkit=11.6
  - conda-forge::cudnn=8
  - conda-forge::nccl
