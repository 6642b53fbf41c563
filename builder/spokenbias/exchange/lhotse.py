"""lhotse's manifests of cuts, recordings and supervisions, with audio paths relative to the export."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import soundfile

from spokenbias.core import files
from spokenbias.core.errors import InputError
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
            path = files.inside(folder, str(row.clip.path))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            for manifest, entry in zip(manifests, _entries(outgoing, row, content), strict=True):
                manifest.write(json.dumps(entry) + "\n")


def read_back(rows: Sequence[Row], folder: Path) -> Iterator[bytes | None]:
    return (read_audio(folder, str(row.clip.path)) for row in rows)


def _entries(outgoing: Outgoing, row: Row, content: bytes) -> list[dict[str, Any]]:
    name = f"{row.item.id}-{row.voice.id}"
    try:
        # An MP3's header only estimates its length.
        samples, rate = soundfile.read(io.BytesIO(content), dtype="int16", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"lhotse needs WAV, FLAC, MP3 or Ogg, and {row.clip.path} is none.") from error
    length, channels = samples.shape
    span = {"id": name, "start": 0.0, "duration": length / rate, "channel": 0}
    recording = {
        "id": name,
        "sources": [{"type": "file", "channels": list(range(channels)), "source": row.clip.path}],
        "sampling_rate": rate,
        "num_samples": length,
        "duration": length / rate,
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
