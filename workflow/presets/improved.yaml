# Beyond the paper, with its network. Chosen for DeepTopPush on the validation split, by the trials
# in docs/results.md; the other two methods get all of it that applies to them.
extends: quick

settings:
  datasets: [fashion_mnist]
  methods: [baseline, deeptoppush, patmat_np]
  seeds: 5
  surrogate: hinge
  lr: 1.0e-2
  penalty: 2.5e-3
  average: 0.25
  timed: false
  probes: 0

datasets:
  fashion_mnist: {flip: true}
