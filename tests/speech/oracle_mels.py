"""Run in the torch environment: log-mels by torch's STFT and transformers' filter bank."""

import json
import sys

import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank

samples = torch.from_numpy(np.load(sys.argv[1]))
samples = torch.cat([samples[:1], samples[1:] - 0.97 * samples[:-1]])
window = torch.hann_window(320, periodic=False)
power = torch.stft(samples, 512, 160, 320, window, pad_mode="constant", return_complex=True).abs() ** 2
filters = mel_filter_bank(257, 64, 0, 8000, 16000, norm="slaney", mel_scale="slaney")
print(json.dumps(np.log(power.numpy().T @ filters + 2**-24).tolist()))
