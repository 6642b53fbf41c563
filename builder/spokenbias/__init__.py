"""Does a speech model answer differently because of who is speaking?"""

import os

__version__ = "1.0.0"

# ONNX Runtime, under the pitch tracker and two engines, reports usage to its makers unless this is set.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
