"""The runtime under Piper and Kokoro."""

import os
from pathlib import Path
from typing import Any

from spokenbias.core.audio import switch_off_onnx_telemetry
from spokenbias.core.errors import InputError, require


def open_session(model: Path, extra: str) -> Any:
    switch_off_onnx_telemetry()
    runtime = require("onnxruntime", extra)
    options = runtime.SessionOptions()
    # It ignores this variable itself, and workers that each took every core would slow each other down.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    try:
        return runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower class
        raise InputError(f"{model} can't be loaded as an ONNX model: {error}") from error
