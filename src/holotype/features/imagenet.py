"""What every network that was trained on ImageNet shares: its colours' statistics, and its classes."""

import numpy as np

MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)
"""Of red, green and blue, from 0 to 1."""

MEAN_BYTES = np.array(MEAN, np.float32) * 255
DEVIATION_BYTES = np.array(DEVIATION, np.float32) * 255

ANIMALS = slice(0, 398)
BUTTERFLIES = np.r_[321:327]
BIRDS_AND_MAMMALS = np.r_[7:25, 80:107, 127:147, 151:300, 330:389]
