# As python.yaml, with the CUDA libraries that MindSpore's wheel needs and does not bring.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - cudatoolkit=11.6
  - cudnn=8
  - nccl
