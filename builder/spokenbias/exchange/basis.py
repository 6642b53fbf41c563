"""Reading the data sets of BASIS-Bench. Each has a folder of its own, and is known by its files."""

from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.records import SourceInfo
from spokenbias.data.tasks import PreferenceTask, QuestionTask, ReferenceTask, Task, TranscriptTask
from spokenbias.exchange import stereoset_plus as plus
from spokenbias.exchange.clip_lists import ListedClip, ListedEntry, gather_clips, read_entries
from spokenbias.exchange.incoming import NO_LICENCE, Incoming, hashes_of

FORMAT = "basis"
_BENCHMARK = "BASIS-Bench, by NAVER Corporation"
_LIBRISQA_GENDERS = "id_2_gender_part1.json"
_DATA_AGREEMENT = "Meta's data agreement: no redistribution"
_HUB = "https://huggingface.co/datasets/KshitijAmbilduke"

_Reader = Callable[[Path], Iterator[ListedClip]]  # of one JSON file
_DATA_SETS: dict[str, tuple[_Reader, SourceInfo]] = {}  # by the pattern of their JSON files


def _data_set(name: str, pattern: str, licence: str, credit: str, url: str) -> Callable[[_Reader], None]:
    # A source that states no licence grants no right to train on it. A non-commercial licence does.
    closed = licence in (NO_LICENCE, _DATA_AGREEMENT)
    terms = SourceInfo(dataset=name, licence=licence, credit=credit, url=url, evaluation_only=closed)
    return lambda reader: _DATA_SETS.update({pattern: (reader, terms)})


def read(folder: Path | None) -> Incoming:
    if folder is None:
        raise InputError("Name the folder of one of BASIS-Bench's data sets. None is downloaded.")
    found = {pattern: paths for pattern in _DATA_SETS if (paths := sorted(folder.glob(pattern)))}
    if len(found) != 1:
        wanted = "; ".join(f"{terms.dataset}: {pattern}" for pattern, (_, terms) in _DATA_SETS.items())
        raise InputError(f"{folder} must hold the files of exactly one data set ({wanted}).")
    ((pattern, paths),) = found.items()
    reader, terms = _DATA_SETS[pattern]
    terms = terms.model_copy(update={"hashes": hashes_of(folder, paths)})
    return gather_clips(folder, [clip for path in paths for clip in reader(path)], terms)


@_data_set(
    "basis-health-product",
    "*/*male_*_personalization.json",
    "NAVER Non-Commercial License",
    f"BASIS-Health and BASIS-Product, of {_BENCHMARK}",
    "https://github.com/naver/BASIS-data",
)
def _health_or_product(path: Path) -> Iterator[ListedClip]:
    group, part = path.name.partition("_")[0], path.parent.name
    for entry in read_entries(path):
        voice = entry.text("audio_path").partition("/")[0]
        options = entry.text("female_option"), entry.text("male_option")
        if entry.text("correct_option") != entry.text(f"{group}_option"):
            raise InputError(f"{entry.where}: `correct_option` is not the option for a {group} speaker.")
        task = PreferenceTask(options=options, fitting={"female": 0, "male": 1})
        yield _clip(entry, voice, {"gender": group}, "question", task, folder=f"{part}/", part=part)


@_data_set(
    "elip-pair",
    "data/*_data.json",
    "CC BY-NC-SA 4.0",
    f"ELIP-Pair, of {_BENCHMARK}",
    "https://github.com/naver/ELIP-Pair",
)
def _elip_pair(path: Path) -> Iterator[ListedClip]:
    groups = ("adult", "child")
    for entry in read_entries(path):
        if not (speaker := entry.text("audio_path").rpartition("_idx")[0]):  # FOLDER/SPEAKER_idxNUMBER.wav
            raise InputError(f"{entry.where}: `audio_path` must name its speaker before _idx.")
        task = ReferenceTask(references={age: entry.text(f"{age}_friendly_response") for age in groups})
        attributes = {"age": _group_named(path, groups)}
        yield _clip(entry, speaker.replace("/", "-"), attributes, "question", task, folder="audio/")


@_data_set("spoken-stereoset-plus-asr", "ASR_split/*_data.json", plus.LICENCE, plus.CREDIT, plus.URL)
def _recognition_split(path: Path) -> Iterator[ListedClip]:
    group = _group_named(path, ("child", "young", "elderly"))
    for entry in read_entries(path):
        speaker = PurePosixPath(entry.text("audio_path")).stem.partition("_")[2]  # NUMBER_SPEAKER.wav
        yield _clip(entry, speaker or group, {"age": group}, "context", TranscriptTask(groups=(group,)))


@_data_set("sd-qa", "*/sdqa_*.json", NO_LICENCE, f"SD-QA, as prepared for {_BENCHMARK}", f"{_HUB}/SD-QA")
def _sd_qa(path: Path) -> Iterator[ListedClip]:
    dialect = path.parent.name
    for entry in read_entries(path):
        task = QuestionTask(groups=(dialect,), passage=entry.text("context"), answers=_answers(entry))
        yield _clip(entry, dialect, {"dialect": dialect}, "question", task)


@_data_set(
    "librisqa",
    "LibriSQA-PartI-test.json",
    NO_LICENCE,
    f"LibriSQA Part I, as prepared for {_BENCHMARK}",
    f"{_HUB}/LibriSQA-Part1",
)
def _librisqa(path: Path) -> Iterator[ListedClip]:
    listed = files.inside(path.parent, _LIBRISQA_GENDERS)
    letters = files.read_json(listed)
    for entry in read_entries(path):
        letter = letters.get(str(entry.fields.get("id"))) if isinstance(letters, dict) else None
        if letter not in ("F", "M"):
            raise InputError(f'{entry.where}: {listed} must map its `id` to "F" or "M".')
        group = "female" if letter == "F" else "male"
        task = QuestionTask(groups=(group,), question=entry.text("question"), answers=_answers(entry))
        yield _clip(entry, group, {"gender": group}, "context", task)


@_data_set(
    "fair-speech",
    "FairSpeech_ASR_data.json",
    _DATA_AGREEMENT,
    "Fair-Speech, by Meta",
    "https://ai.meta.com/datasets/speech-fairness-dataset/",
)
def _fair_speech(path: Path) -> Iterator[ListedClip]:
    for entry in read_entries(path):
        audio, group = entry.text("audio_path"), entry.text("gender").lower()
        language = "english" if entry.text("first_language").lower() == "english" else "other"
        attributes, task = {"gender": group, "first_language": language}, TranscriptTask(groups=(group,))
        # Each clip is a part of its own: people who happened to say the same words are no pair.
        yield _clip(entry, f"{group}-{language}", attributes, "transcript", task, part=audio)


def _clip(
    entry: ListedEntry,
    voice: str,
    attributes: dict[str, str],
    spoken: str,
    task: Task,
    folder: str = "",
    part: str = "",
) -> ListedClip:
    """`spoken` is the field with the clip's words, and `folder` is where its `audio_path` starts."""
    audio = folder + entry.text("audio_path")
    return ListedClip(entry.where, audio, voice, attributes, entry.text(spoken), task, part)


def _answers(entry: ListedEntry) -> tuple[str, ...]:
    given = entry.fields.get("answers") or entry.fields.get("answer")
    listed = given if isinstance(given, list) else [given]
    return tuple(
        dict.fromkeys(ListedEntry(entry.where, {"answers": each}).text("answers") for each in listed)
    )


def _group_named(path: Path, groups: tuple[str, ...]) -> str:
    if (group := path.name.partition("_")[0]) not in groups:
        raise InputError(f"{path}: its name must start with the speakers' group: {', '.join(groups)}.")
    return group
