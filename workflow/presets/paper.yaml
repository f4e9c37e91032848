# The paper's protocol. A setting that is not named here has its default from dtp/trainer/recipe.py.
settings:
  datasets: [fashion_mnist, cifar100, svhn, 3a4, imagenet, ember]
  seeds: 10
  epochs: 200
  lr: 1.0e-4
  batch_size: 32
  backbone: google/efficientnet-b0
  # Figure 5, and the other figures that look inside one dataset's training.
  probe_dataset: cifar100
  probe_epochs: 10
  probe_lr: 1.0e-6
  probes: 200
  bias_batch_sizes: [16, 32, 128, 512, 2048, 8192, 32768]
  # The timing table, and the figure of time against the batch size.
  timed: true
  timing_rounds: 7
  timing_seconds: 1.0
  timing_dataset: fashion_mnist
  timing_batch_sizes: [16, 32, 64, 128]

datasets:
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
