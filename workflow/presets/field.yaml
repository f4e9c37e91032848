# Ten methods on many tasks, each after the search of `tuned`, and boosting on the tables.
extends: tuned

settings:
  datasets: [fashion_mnist, cifar100, edos, cover, magic, bank]
  methods: [baseline, weighted_baseline, deeptoppush, patmat_np, tfco, ap_perf,
            patmat_np_smooth, ico, sopa, sopa_s, gradient_boosting]

datasets:
  fashion_mnist:
    methods: &networks [baseline, weighted_baseline, deeptoppush, patmat_np, tfco, ap_perf,
                        patmat_np_smooth, ico, sopa, sopa_s]
    positive: all
    seeds: 1
    search_tasks: 3  # convolutions gain nothing from a stack on a CPU
  cifar100:
    methods: *networks
    backbone: microsoft/resnet-18
    image_size: 128
    positive: all
    seeds: 1
    epochs: 3
  edos:
    methods: *networks
