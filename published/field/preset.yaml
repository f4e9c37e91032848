# FashionMNIST's records are older than today's preset. With published=true, a new method gets
# their search.
extends: field

datasets:
  fashion_mnist:
    positive: 0
    seeds: 10
    average: 0
    trials: 10
    grid:
      lr: [1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2, 0.1, 0.3, 1.0]
      optimizer: [sgd]
      batch_size: [32]
