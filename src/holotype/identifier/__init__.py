"""References in, results out: the head, its calibration, novelty and the stored file."""
