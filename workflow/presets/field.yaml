# The paper's five methods and four newer ones, each after the search of `tuned`.
extends: tuned

settings:
  datasets: [fashion_mnist, 3a4_sample, cover, magic, bank]
  methods: [baseline, deeptoppush, patmat_np, tfco, ap_perf,
            patmat_np_smooth, ico, sopa, sopa_s, gradient_boosting]
  seeds: 10

datasets:
  fashion_mnist:
    methods: [baseline, deeptoppush, patmat_np, tfco, ap_perf, patmat_np_smooth, ico, sopa, sopa_s]
