"""The one way in and out for audio: mono float32 at 16 kHz."""

import io
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import soundfile
import soxr

from spokenbias.core.errors import InputError, require
from spokenbias.core.limits import MAX_AUDIO_SECONDS

SAMPLE_RATE = 16_000

Waveform = npt.NDArray[np.float32]

# FFmpeg also knows playlists, which would have it open other files and addresses.
_CONTAINERS = "mov,matroska,aac,amr,asf"


@dataclass(frozen=True)
class Sound:
    """Mono audio as a file or an engine gave it."""

    samples: Waveform
    rate: int
    codec: str = "pcm"

    @property
    def seconds(self) -> float:
        return self.samples.size / self.rate

    def waveform(self) -> Waveform:
        return resample(self.samples, self.rate)


def load(path: Path) -> Waveform:
    return decode(path).waveform()


def decode(path: Path) -> Sound:
    """Read audio by its content, whatever the file is called."""
    try:
        sound = _decode_plain(path)
    except soundfile.LibsndfileError:
        sound = _decode_container(path)
    if not np.isfinite(sound.samples).all():
        raise InputError(f"{path} can't be read as audio: some of its samples are not numbers.")
    return sound


def _decode_plain(path: Path) -> Sound:
    """WAV, FLAC, AIFF, MP3 and Ogg."""
    # Given an open file and no name, libsndfile can't be misled by the ending.
    with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
        _check_length(path, file.frames / file.samplerate)
        codec = "flac" if file.format == "FLAC" else _codec_name(file.subtype)
        return Sound(file.read(dtype="float32", always_2d=True).mean(axis=1), file.samplerate, codec)


def _decode_container(path: Path) -> Sound:
    """What phones and browsers record, such as M4A and WebM."""
    try:
        av = require("av", "recordings")
    except InputError as error:
        raise InputError(
            f"{path} can't be read as audio in WAV, FLAC, MP3 or Ogg. Is it M4A or WebM? {error}"
        ) from error
    pieces, seconds = [], 0.0
    try:
        with path.open("rb") as raw, av.open(raw, options={"format_whitelist": _CONTAINERS}) as container:
            stream = container.streams.audio[0]
            to_float = av.AudioResampler(format="fltp")
            for frame in container.decode(stream):
                seconds += frame.samples / frame.sample_rate  # a browser's file states no length
                _check_length(path, seconds)
                pieces += [piece.to_ndarray().mean(axis=0) for piece in to_float.resample(frame)]
            codec = _codec_name(stream.codec_context.codec.canonical_name)
            return Sound(np.concatenate(pieces), stream.rate, codec)
    except (av.FFmpegError, OSError, IndexError, ValueError) as error:  # an empty file can't be sought in
        raise InputError(f"{path} can't be read as audio: it is damaged, or of an unknown format.") from error


def _codec_name(name: str) -> str:
    name = name.lower()
    return "pcm" if name.startswith(("pcm", "float", "double")) else name.replace("mpeg_layer_iii", "mp3")


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_AUDIO_SECONDS:
        raise InputError(f"{path} is longer than the limit of {MAX_AUDIO_SECONDS} seconds.")


def resample(samples: Waveform, rate: int) -> Waveform:
    resampled: Waveform = samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE)
    return resampled


def wav_bytes(samples: Waveform, rate: int = SAMPLE_RATE) -> bytes:
    """16-bit PCM with no tags, so equal samples give equal bytes."""
    buffer = io.BytesIO()
    soundfile.write(buffer, np.clip(samples, -1, 1), rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def median_pitch(samples: Waveform) -> float | None:
    """The median fundamental in Hz over voiced frames, or None if nothing is voiced."""
    if samples.size == 0:
        return None
    frames = _pitch_tracker().detect(samples, SAMPLE_RATE)
    voiced = frames.pitch_hz[frames.confidence >= 0.5]
    return float(np.median(voiced)) if voiced.size else None


def switch_off_onnx_telemetry() -> None:
    """Call this before ONNX Runtime is imported. It would report usage to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@cache
def _pitch_tracker() -> Any:
    switch_off_onnx_telemetry()
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1)  # clips are short, and idle threads would spin beside the engine's
