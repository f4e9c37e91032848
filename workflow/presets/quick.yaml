# The paper's protocol with a tenth of the epochs at ten times the rate.
extends: paper

settings:
  datasets: [fashion_mnist, cifar100, svhn, 3a4, 3a4_sample, imagenet, ember, sandbox_reports]
  epochs: 20
  lr: 1.0e-3
  probe_dataset: fashion_mnist
  probe_epochs: 3
  probes: 30

datasets:
  fashion_mnist: null  # without the side check of `paper`
  imagenet: {epochs: 1}
  ember: {epochs: 10}
