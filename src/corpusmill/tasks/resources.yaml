fetch.py: {network: true}
check.py: {mem_mb: 3000, minutes_per_gb: 0}
classification/train.py: &trains {gpu: true, mem_mb: 6000, mem_per_mb: 8, runtime: 60, minutes_per_gb: 0, presets: {full: {mem_mb: 16000, runtime: 720}}}
retrieval/train.py: *trains
classification/predict.py: &predicts {gpu: true, mem_mb: 4000, mem_per_mb: 3, runtime: 60, minutes_per_gb: 60}
retrieval/predict.py: *predicts
zero_shot/predict.py: *predicts
retrieval/embed.py: {gpu: true, mem_mb: 4000, mem_per_mb: 1, runtime: 60, minutes_per_gb: 300}
retrieval/search.py: {gpu: true, mem_mb: 6000, mem_per_mb: 0.25, runtime: 60, minutes_per_gb: 2}
retrieval/data.py: {mem_per_mb: 4}
retrieval/bm25.py: {mem_per_mb: 4, minutes_per_gb: 120}
