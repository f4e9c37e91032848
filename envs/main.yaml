# The main environment for conda: `conda env create -f envs/main.yaml`. See docs/install.md.
name: deeptoppush
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -r main.txt
      - -r tfco.txt
