"""What features and indexes share: the types of vectors, and how kernels are compiled."""
