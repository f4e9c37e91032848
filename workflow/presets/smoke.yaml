# Every kind of job, offline, on tiny data. It shows that things run, and gives no results.
extends: quick

settings:
  smoke: true
  methods: [deeptoppush]
  seeds: 1
  epochs: 2
  lr: 1.0e-2
  timed: false
  timing_rounds: 2
  timing_seconds: 0.002
  timing_batch_sizes: [16, 24]
  probes: 2
  rates: [1.0e-4, 1.0e-2]
  rate_seeds: 1
  bias_batch_sizes: [16, 64, 256]

datasets:
  fashion_mnist:
    methods: [baseline, deeptoppush, patmat_np, tfco, ap_perf]
    seeds: 2
    timed: true
  imagenet: {methods: [deeptoppush, pretrained], epochs: 2}
  ember: {epochs: 2, batch_size: 64, chunk_size: 16}
  sandbox_reports: {seeds: 1, epochs: 2}
