"""The losses beside DeepTopPush, and the parts that they share."""
