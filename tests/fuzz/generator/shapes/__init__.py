"""Small kernels of the shapes that the optimizer looks for, and near misses of them."""
