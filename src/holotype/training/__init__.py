"""Training and evaluating the papers' methods: `train.train`, `evaluate.evaluate` and `runs.load_model`."""
