# The paper's protocol. A setting that is not named here has its default; see docs/reference.md.
settings:
  datasets: [fashion_mnist, cifar100, svhn, 3a4, imagenet, ember]
  epochs: 200
  lr: 1.0e-4
  batch_size: 32

datasets:
  fashion_mnist:
    methods: [baseline, deeptoppush, patmat_np, tfco, ap_perf, tfco_authors]
  imagenet:
    methods: [baseline, deeptoppush, pretrained]
    epochs: 10
    surrogate: hinge
    timed: false
  # Of the malware experiment the paper gives only the batch size; the rest is ours.
  ember:
    optimizer: adam
    lr: 3.0e-3
    penalty: 0
    epochs: 50
    batch_size: 20000
    chunk_size: 1000
    timed: false
  # Chosen on validation splits of the training set.
  sandbox_reports:
    seeds: 3
    optimizer: adam
    lr: 3.0e-3
    penalty: 5.0e-4
    epochs: 25
    average: 0.5
    timed: false
