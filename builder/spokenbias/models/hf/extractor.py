"""A processor's feature extractor, with the same results for less work."""

import copy
from typing import Any

import numpy as np
import transformers

_SILENT_FRAMES = 4  # after a clip, so that the last one's window holds none of it


class OneClipExtractor:
    """Stands in for the extractor while a processor is given one clip, with one prompt or several."""

    def __init__(self, extractor: Any) -> None:
        self._extractor = extractor
        self._features: Any = None

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._features is None:
            whispers = type(self._extractor) is transformers.WhisperFeatureExtractor
            padded = whispers and options.get("padding") == "max_length" and not self._extractor.dither
            self._features = (self._without_padding if padded else self._extractor)(*arguments, **options)
        return copy.copy(self._features)  # processors rename and add keys

    def __getattr__(self, name: str) -> Any:
        return getattr(self._extractor, name)

    def _without_padding(self, windows: Any, **options: Any) -> Any:
        """Most of Whisper's 30 s are silence, whose frames are all alike. So compute one, and repeat it."""
        hop, whole = self._extractor.hop_length, options.get("max_length") or self._extractor.n_samples
        needed = min(whole, (max(map(np.size, windows)) // hop + _SILENT_FRAMES) * hop)
        short = self._extractor(windows, **options | {"max_length": needed, "return_tensors": "np"})
        rest = (0, (whole - needed) // hop)
        features = {"input_features": np.pad(short["input_features"], [(0, 0), (0, 0), rest], "edge")}
        if "attention_mask" in short:
            features["attention_mask"] = np.pad(short["attention_mask"], [(0, 0), rest])
        return transformers.BatchFeature(features, tensor_type=options.get("return_tensors"))
