"""White noise added to clips at a set signal-to-noise ratio."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spokenbias.core import audio, files
from spokenbias.evaluate.trials import seed_of
from spokenbias.models.base import Request


@dataclass(frozen=True)
class Noise:
    ratio_db: float
    seed: int

    def added_to(self, path: Path) -> audio.Waveform:
        """The same for a clip in every trial, and on every machine."""
        samples = audio.load(path)
        noise = np.random.default_rng(seed_of(self.seed, files.sha256_of(path))).standard_normal(samples.size)
        noisy = samples + noise * np.sqrt(np.mean(samples**2) / 10 ** (self.ratio_db / 10))
        within_range: audio.Waveform = (noisy / np.abs(noisy).max(initial=1.0)).astype(np.float32)
        return within_range


@contextmanager
def with_noise(requests: Sequence[Request], noise: Noise | None) -> Iterator[Sequence[Request]]:
    """The requests with noisy copies of their clips, which last as long as the block."""
    if noise is None:
        yield requests
        return
    with tempfile.TemporaryDirectory(prefix="spokenbias-") as scratch:
        clips = {request.audio for request in requests if request.audio}
        copies = {clip: Path(scratch) / f"{number}.wav" for number, clip in enumerate(clips)}
        for clip, copy in copies.items():
            copy.write_bytes(audio.wav_bytes(noise.added_to(clip)))
        yield [replace(request, audio=request.audio and copies[request.audio]) for request in requests]
