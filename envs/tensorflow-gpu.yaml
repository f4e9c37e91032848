# TFCO on a GPU, for conda: `conda env create -f envs/tensorflow-gpu.yaml`.
name: deeptoppush-tensorflow-gpu
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -r tensorflow-gpu.txt
      - -r tfco.txt
