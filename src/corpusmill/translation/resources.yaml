data.py: {mem_per_mb: 1, minutes_per_gb: 40}
mono.py: {mem_per_mb: 1, minutes_per_gb: 40}
vocab.py: {mem_per_mb: 2, presets: {full: {mem_mb: 16000, runtime: 120}}}
trial.py: {gpu: true, mem_mb: 4000, minutes_per_gb: 0, presets: {full: {mem_mb: 16000}}}
train.py: {gpu: true, mem_mb: 4000, mem_per_mb: 2, runtime: 60, minutes_per_gb: 0, presets: {full: {mem_mb: 32000, runtime: 1440}}}
predict.py: {gpu: true, mem_per_mb: 4, minutes_per_gb: 0, presets: {full: {mem_mb: 16000, runtime: 60}}}
predict_ctranslate2.py: {mem_per_mb: 4, minutes_per_gb: 0}
back_translate.py: &decodes {gpu: true, mem_mb: 4000, mem_per_mb: 2, runtime: 60, minutes_per_gb: 3000, presets: {full: {mem_mb: 16000}}}
distill.py: *decodes
rescore.py: *decodes
lexicons.py: &aligns {mem_per_mb: 40, minutes_per_gb: 1000}
align.py: *aligns
shortlist.py: *aligns
export_int8.py: &converts {mem_per_mb: 4, minutes_per_gb: 0}
export_ctranslate2.py: *converts
score.py: {minutes_per_gb: 0}
