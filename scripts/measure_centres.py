"""Make src/holotype/features/data/centres.safetensors: each costlier network's mean over assorted photos.

    python scripts/measure_centres.py PHOTOS

The shipped file was made from 100 classes of Tiny ImageNet.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from holotype.features.backbones import BACKBONES, RESNET
from holotype.features.encoders import Embedding, Sighting
from holotype.features.specimen import Specimen, encode_all
from holotype.identifier.blocks import CENTRES
from holotype.photos.find import find_photos

PHOTOS = 200

if __name__ == "__main__":
    paths = find_photos([Path(sys.argv[1])]).paths
    specimens = [Specimen(path) for path in paths[:: max(len(paths) // PHOTOS, 1)]]
    centres = {
        backbone.name: encode_all(specimens, Embedding(backbone, Sighting())).mean(axis=0, dtype=np.float32)
        for backbone in BACKBONES
        if backbone is not RESNET
    }
    CENTRES.write_bytes(save(centres))
