"""A model whose vocoder we compute, between two parts that the runtime computes."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from spokenbias.construct.speech.engines.vocoder import loops
from spokenbias.construct.speech.engines.vocoder.graph import Graph, floats_named
from spokenbias.construct.speech.engines.vocoder.steps import Step, steps_to
from spokenbias.core.errors import SpokenBiasError


class SplitSession:
    """The engines' libraries use it as they would the runtime's own session."""

    def __init__(self, path: Path, before: Any, steps: dict[str, Step], after: Any) -> None:
        self._model_path, self._before, self._steps, self._after = str(path), before, steps, after
        self.get_inputs, self.get_outputs = before.get_inputs, after.get_outputs
        self.get_modelmeta = after.get_modelmeta
        self._given = [output.name for output in before.get_outputs()]
        self._last_reader = {name: made for made, step in steps.items() for name in step.inputs}

    def run(self, outputs: list[str] | None, inputs: dict[str, Any]) -> Any:
        # The runtime has a batch of one and a row for each channel, and we have a row for each moment.
        given = (np.array(value, ndmin=3)[0].T for value in self._before.run(None, inputs))
        values = dict(zip(self._given, given, strict=True))
        for made, step in self._steps.items():
            try:
                values[made] = step.work(*(values[name] for name in step.inputs))
            except (EOFError, pickle.UnpicklingError) as error:  # as a power cut may leave it
                raise SpokenBiasError(
                    f"Numba's cache is damaged. Delete {loops.convolve.stats.cache_path}, "
                    "and run the command again."
                ) from error
            for name in set(step.inputs):
                if self._last_reader[name] == made:
                    del values[name]
        [(last, signal)] = values.items()
        return self._after.run(outputs, inputs | {last: signal.T[None]})


def split(path: Path, open_part: Callable[[bytes], Any], threads: int) -> SplitSession | None:
    """None for a model with another kind of vocoder, such as a quantised one."""
    graph = Graph(onnx.load(path))
    convolutions = (node for node in graph.model.graph.node if node.op_type == "Conv")
    last = next((node.output[0] for node in convolutions if "conv_post" in node.input[-1]), "")
    given, steps = steps_to(last, graph, threads)
    if not steps:
        return None
    before, after = graph.part(map(floats_named, given)), graph.part(graph.model.graph.output, [last])
    return SplitSession(path, open_part(before), steps, open_part(after))
