vocab.py: {mem_mb: 2500, presets: {full: {mem_mb: 16000, runtime: 120}}}
train.py:
  gpu: true
  mem_mb: 4000
  runtime: 60
  minutes_per_gb: 0
  presets: {small: {mem_mb: 12000, runtime: 1440}, full: {mem_mb: 24000, runtime: 1440}, large: {mem_mb: 48000, runtime: 1440}}
predict.py: {gpu: true, mem_mb: 3000, mem_per_mb: 4, minutes_per_gb: 0, presets: {full: {runtime: 60}}}
score.py: {minutes_per_gb: 0}
