"""The papers' experiments, as data, and the one runner that reruns them. Naming them needs no PyTorch."""

PAPERS = {
    "dl-maml": "dl_maml",
    "residual-protonet": "residual_protonet",
    "sim-alexnet": "sim_alexnet",
    "omniglot": "omniglot",
}
"""Each paper's module in `holotype.experiments.papers`, which holds its `PAPER`."""
