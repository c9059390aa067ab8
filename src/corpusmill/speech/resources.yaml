data.py: {mem_per_mb: 4, minutes_per_gb: 0.5}
features.py: {minutes_per_gb: 15}
train.py: {gpu: true, mem_mb: 4000, runtime: 60, minutes_per_gb: 0, presets: {full: {mem_mb: 32000, runtime: 1440}}}
listen.py: {gpu: true, mem_mb: 3000, mem_per_mb: 4, minutes_per_gb: 0, presets: {full: {runtime: 120}}}
export.py: {mem_mb: 3000, mem_per_mb: 6, minutes_per_gb: 0}
tune.py: &searches {mem_per_mb: 4, minutes_per_gb: 0, presets: {full: {runtime: 240}}}
predict.py: *searches
language_model.py: {mem_per_mb: 4}
score.py: {minutes_per_gb: 0}
