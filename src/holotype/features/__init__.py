"""Photos become features: the backbones, their int8 runtime, pooling over the animal, and the cache."""
