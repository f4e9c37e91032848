# The fair comparison: every method gets the same number of trials on a validation split.
extends: quick

settings:
  datasets: [fashion_mnist]
  lr: 3.0e-3  # where each search starts
  average: 0.25
  trials: 24
  timed: false
  probes: 0

# What every search may try. Each method adds its own grid, in workflow/methods/__init__.py.
grid:
  lr: [1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2, 0.1, 0.3, 1.0]
  penalty: [0, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1.0]
