# The fair comparison: every method gets the same number of trials on a validation split.
extends: quick

settings:
  datasets: [fashion_mnist]
  seeds: 5
  lr: 3.0e-3  # where each search starts
  trials: 10
  timed: false
  probes: 0

# The values that a search may walk along: the rate, and one knob of the method's own.
grid:
  lr: [1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2, 0.1, 0.3, 1.0]
method_grids:
  baseline: {penalty: [1.0e-6, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 0.1]}
  deeptoppush: {surrogate: [quadratic, hinge]}
  patmat_np: {surrogate: [quadratic, hinge]}
  tfco: {dual_scale: [0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]}
  ap_perf: {tau: [1.0e-5, 1.0e-4, 1.0e-3, 0.01, 0.1, 0.5]}
