"""A convolution, its ReLU and its 2 x 2 pooling as one compiled pass over each image.

Its values stay in the CPU's cache, and its backward pass visits only the outputs that have a
gradient: about one in ten, after the pooling and the ReLU. Without a C compiler it is not used.
"""
