# The values in mozilla/translations' pipeline/train/configs, with Marian's alias `transformer-big` and its
# defaults spelt out. Mozilla trains on four GPUs.
teacher:
  {enc-depth: 6, dec-depth: 6, dim-emb: 1024, transformer-dim-ffn: 4096, transformer-heads: 16, transformer-dropout: 0.1,
   label-smoothing: 0.1, learn-rate: 0.0003, lr-warmup: "8000", lr-decay-inv-sqrt: ["8000"], clip-norm: 0,
   optimizer-params: [0.9, 0.998, 1.0e-9], optimizer-delay: 2, mini-batch-fit: true, max-length: 100, beam-size: 8,
   valid-mini-batch: 8, valid-freq: 3000, early-stopping: 20, exponential-smoothing: 0.0001}
backward:
  {type: s2s, layer-normalization: true, dim-emb: 512, dim-rnn: 1024, dropout-rnn: 0, label-smoothing: 0,
   learn-rate: 0.0001, clip-norm: 1, optimizer-params: [0.9, 0.999, 1.0e-8], optimizer-delay: 1, mini-batch-fit: true,
   max-length: 100, beam-size: 12, valid-mini-batch: 64, valid-freq: 10000, early-stopping: 5}
student:
  &student
  {dec-cell: ssru, enc-depth: 6, dec-depth: 2, dim-emb: 256, transformer-dim-ffn: 1536, transformer-heads: 8,
   transformer-dropout: 0, label-smoothing: 0, learn-rate: 0.0003, lr-warmup: "16000", lr-decay-inv-sqrt: ["32000"],
   clip-norm: 0, optimizer-params: [0.9, 0.98, 1.0e-9], optimizer-delay: 2, mini-batch-fit: true, max-length: 200,
   beam-size: 1, valid-mini-batch: 64, valid-freq: 5000, early-stopping: 20}
student-finetuned: {<<: *student, optimizer-delay: 4, valid-freq: 500}
