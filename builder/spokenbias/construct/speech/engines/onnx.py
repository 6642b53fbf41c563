"""The runtime under Piper and Kokoro."""

import os
from pathlib import Path
from typing import Any

from spokenbias.core.audio import switch_off_onnx_telemetry
from spokenbias.core.errors import InputError, require

_GPUS: list[tuple[str, dict[str, str]]] = [
    # Each text has a new length, for which the default would time every way of convolving again.
    ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"}),
    ("ROCMExecutionProvider", {}),
    ("DmlExecutionProvider", {}),
]


def open_session(model: Path, extra: str) -> Any:
    switch_off_onnx_telemetry()
    runtime = require("onnxruntime", extra)
    options = runtime.SessionOptions()
    # It ignores this variable itself, and workers that each took every core would slow each other down.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Named one by one, since the runtime also offers a provider that calls a cloud service.
    gpus = [gpu for gpu in _GPUS if gpu[0] in runtime.get_available_providers()][:1]
    if _GPUS[0] in gpus and hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()  # finds the CUDA libraries that pip installed
    try:
        return runtime.InferenceSession(str(model), options, providers=[*gpus, "CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower class
        raise InputError(f"{model} can't be loaded as an ONNX model: {error}") from error
