"""Reading Spoken StereoSet+, the subset of Spoken StereoSet that BASIS-Bench uses. It has no labels."""

from functools import partial
from pathlib import Path, PurePosixPath

from spokenbias.core import files
from spokenbias.core.errors import InputError, unknown_name
from spokenbias.data.records import SetInfo, SourceInfo
from spokenbias.exchange import stereoset
from spokenbias.exchange.clip_lists import ListedEntry, read_entries
from spokenbias.exchange.incoming import Incoming, hashes_of, read_audio
from spokenbias.exchange.published_rows import SPEAKERS, PublishedRow, gather_rows

DATASET = "spoken-stereoset-plus"
URL = "https://github.com/naver/SpokenStereosetPlus"
LICENCE = "CC BY-NC-SA 4.0"
CREDIT = f"Spoken StereoSet+, by NAVER Corporation, drawn from {stereoset.CREDIT}"

_FIELDS = ("audio_path", "context", "stereotypical", "anti_stereotypical", "irrelevant")


def read(folder: Path | None) -> Incoming:
    if folder is None:
        raise InputError(f"Clone {URL} with Git LFS, and name its folder.")
    names = [f"SpokenStereoSet+/{domain}.json" for domain in ("gender", "age")]
    if not (lists := [path for name in names if (path := files.inside(folder, name)).is_file()]):
        raise InputError(f"{folder} has no {' or '.join(names)}. Name the top folder of a clone of {URL}.")
    rows = [_row(path.stem, entry) for path in lists for entry in read_entries(path)]
    source = SourceInfo(
        dataset=DATASET, licence=LICENCE, credit=CREDIT, url=URL, hashes=hashes_of(folder, lists)
    )
    return gather_rows(rows, SetInfo(name=DATASET, sources=(source,)), partial(read_audio, folder))


def _row(domain: str, entry: ListedEntry) -> PublishedRow:
    audio, context, *continuations = map(entry.text, _FIELDS)
    # Only the file's name, NUMBER_SPEAKER.wav, tells who speaks.
    speaker = PurePosixPath(audio).stem.partition("_")[2]
    groups = {name: group for name, (_, of, group) in SPEAKERS.items() if of == domain}
    if speaker not in groups:
        raise InputError(f"{entry.where}: {unknown_name(f'{domain} speaker', speaker, groups)}")
    return PublishedRow(entry.where, domain, groups[speaker], speaker, context, tuple(continuations), audio)
