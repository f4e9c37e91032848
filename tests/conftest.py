import os

# Two test workers share the machine, and repeatability is promised for a fixed number of threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
