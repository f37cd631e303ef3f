"""The `holotype` command, which ends by printing the processor seconds spent inside ONNX Runtime's `run`.

One figure is for the backbones, and one for the graph that pools a pattern. Opening a model is in neither.
"""

import atexit
import time

# Holotype comes first, since it turns ONNX Runtime's telemetry off.
from holotype.cli import main

# isort: split
from onnxruntime import InferenceSession

in_backbones, in_pooling = [], []
unclocked_run = InferenceSession.run


def clocked_run(session, outputs, inputs):
    start = time.thread_time()  # A session runs on its caller's thread.
    results = unclocked_run(session, outputs, inputs)
    (in_backbones if "pixels" in inputs else in_pooling).append(time.thread_time() - start)
    return results


InferenceSession.run = clocked_run
atexit.register(lambda: print(sum(in_backbones), sum(in_pooling)))
main()
