"""Fetching, reading and writing the files of datasets."""
