# For `snakemake --sdm conda`. The paths lead from .snakemake/conda/, where it copies this file.
channels: [conda-forge]
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -r ../../envs/main.txt
      - -r ../../envs/tfco.txt
