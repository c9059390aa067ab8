# As python.yaml, with the CUDA libraries that MindSpore's wheel needs and does not bring.
# conda-forge has no nvcc of this age, so cuda-11.6/bin/nvcc answers for one.
channels:
  - conda-forge
dependencies:
  - conda-forge::python=3.11
  - conda-forge::cudatoolkit=11.6
  - conda-forge::cudnn=8
  - conda-forge::nccl
