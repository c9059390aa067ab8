# `after` is what timm 1.0.32's NvNovoGrad, which is NVIDIA's optimizer for Jasper, made of `before` with
# betas 0.95 and 0.98, and weight decay on the kernel alone. The bias's first gradient is zero.
weight_decay: 0.1
before: {kernel: [[0.13, -0.13, 0.64], [0.1, -0.54, 0.36]], bias: [1.3, 0.95]}
rates: [0.01, 0.02, 0.05, 0.03]
gradients:
  - {kernel: [[-0.7, -1.27, -0.62], [0.04, -2.33, -0.22]], bias: [0.0, 0.0]}
  - {kernel: [[-5.44, -3.16, 4.12], [10.43, -1.29, 13.66]], bias: [-6.65, 3.52]}
  - {kernel: [[0.09, 0.01, -0.07], [-0.09, -0.05, 0.02]], bias: [-0.1, -0.02]}
  - {kernel: [[-0.48, 1.62, 0.64], [1.07, -1.96, -0.39]], bias: [2.35, 4.48]}
after: {kernel: [[0.2855178, -0.0171959, 0.5382487], [-0.1657769, -0.393724, 0.0258906]], bias: [1.3751249, 0.8878243]}
