"""numba kernels for what FAISS lacks: chi-square, and sparse or long vectors."""
