"""Fail unless PyTorch can compute on the device, `cpu` or `gpu`."""

import sys

import torch

# A card that the build has no code for is "available" all the same, and fails only at its first kernel.
ones = torch.ones(8, 8, device="cuda" if sys.argv[1] == "gpu" else "cpu")
total = torch.nn.functional.conv1d((ones @ ones)[None], ones[..., None]).sum().item()
sys.exit(None if total == 8**4 else f"Error: a sum of {8**4} ones came to {total}")
