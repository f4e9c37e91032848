"""The trainer of the benchmark and of `dtp fit`. It imports nothing, since TFCO uses a part."""
