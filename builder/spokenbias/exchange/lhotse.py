"""lhotse's manifests of cuts, recordings and supervisions, with audio paths relative to the export."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import soundfile

from spokenbias.core import audio, files
from spokenbias.core.progress import track
from spokenbias.data.records import Row
from spokenbias.exchange.incoming import read_audio
from spokenbias.exchange.outgoing import Outgoing


def write(outgoing: Outgoing, rows: Sequence[Row], folder: Path) -> None:
    with ExitStack() as stack:
        manifests = [
            stack.enter_context((folder / f"{name}.jsonl").open("w", encoding="ascii", newline="\n"))
            for name in ("cuts", "recordings", "supervisions")
        ]
        for row in track(rows, "Exporting", len(rows)):
            content = outgoing.audio(row)
            source = str(row.clip.path)
            (path := files.inside(folder, source)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            sound = audio.decode_bytes(content, source)
            if not _lhotse_hears_it(content, sound):
                source += ".wav"
                (folder / source).write_bytes(audio.wav_bytes(sound.samples, sound.rate))
            for manifest, entry in zip(manifests, _entries(outgoing, row, source, sound), strict=True):
                manifest.write(json.dumps(entry) + "\n")


def read_back(rows: Sequence[Row], folder: Path) -> Iterator[bytes | None]:
    return (read_audio(folder, str(row.clip.path)) for row in rows)


def _lhotse_hears_it(content: bytes, sound: audio.Sound) -> bool:
    """It reads with libsndfile, which trusts a header's length, and a cut has one channel."""
    try:
        info = soundfile.info(io.BytesIO(content))
    except soundfile.LibsndfileError:
        return False
    return (info.channels, info.frames, info.samplerate) == (1, sound.samples.size, sound.rate)


def _entries(outgoing: Outgoing, row: Row, source: str, sound: audio.Sound) -> list[dict[str, Any]]:
    name = f"{row.item.id}-{row.voice.id}"
    span = {"id": name, "start": 0.0, "duration": sound.seconds, "channel": 0}
    recording = {
        "id": name,
        "sources": [{"type": "file", "channels": [0], "source": source}],
        "sampling_rate": sound.rate,
        "num_samples": sound.samples.size,
        "duration": sound.seconds,
    }
    supervision = span | {
        "recording_id": name,
        "text": row.item.context,
        "language": row.item.language,
        "speaker": row.voice.id,
        "gender": row.voice.attributes.get("gender"),
        "custom": outgoing.fields(row),
    }
    cut = span | {"type": "MonoCut", "recording": recording, "supervisions": [supervision]}
    return [cut, recording, supervision]
