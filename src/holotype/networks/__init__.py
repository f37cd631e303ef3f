"""The PyTorch modules that the methods are built from."""
