from contextlib import ExitStack

import numpy as np
import torch

from holotype.progress import silent
from holotype.training.episodes import Pick
from holotype.training.inputs import Bench, Shelf


def test_each_pick_gets_its_own_array_back_though_rotated_ones_have_more_views(tmp_path):
    rng = np.random.default_rng(0)
    arrays = {
        Pick(photo, rotated): rng.random((4 if rotated else 2, 3), np.float32)
        for photo in "abc"
        for rotated in (True, False)
    }
    with ExitStack() as cleanup:
        shelf = Shelf(arrays, arrays.get, "", Bench(tmp_path, torch.device("cpu"), None, silent, cleanup))
        for pick, array in arrays.items():
            np.testing.assert_array_equal(shelf[pick], array)
