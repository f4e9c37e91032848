"""A method on a dataset, in torch or in TensorFlow."""
