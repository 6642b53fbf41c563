"""Tasks for Label Studio, and its JSON or CSV export back.

Everyone on a server can read everyone's labels, so a file is for one person, on a server of their own.
"""

import itertools
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from spokenbias.core import files, tables
from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.core.wording import counted
from spokenbias.data import vote_log
from spokenbias.data.records import Row
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import handout
from spokenbias.ratings.dates import read_times
from spokenbias.ratings.file_votes import Vote
from spokenbias.ratings.handout import LINES
from spokenbias.ratings.options import RatingExportOptions
from spokenbias.ratings.protocol import Protocol, load_protocol
from spokenbias.ratings.task import RatingTask

REQUIRED = ("task", "annotator")
_PREFIX = "label-studio:"  # its user 3 is not another platform's rater 3


@dataclass(frozen=True)
class _Annotation:
    where: str
    token: str
    annotator: str  # an email, or a number that starts again on every server
    created: str
    updated: str
    labels: dict[str, str]  # by the name of the control


def is_json(file: tables.TableSource) -> bool:
    return tables.table_name(file).lower().endswith(".json")


def write(spoken_set: SpokenSet, path: Path, options: RatingExportOptions) -> str:
    """The file of one rater or, with none named, a file for each of the people that the set needs."""
    if not is_json(path):
        raise InputError(f"{path}: Label Studio's tasks are JSON. Name a file that ends in .json.")
    protocol, config = load_protocol(spoken_set, options.protocol), path.with_suffix(".xml")
    name, export = (options.rater or "").strip(), secrets.token_hex(2)
    unnamed = (f"{_PREFIX}{_numbered(path, number).stem}@{export}" for number in itertools.count(1))
    with transaction(spoken_set.folder) as connection:
        batches = handout.hand_out(connection, spoken_set, [name] if name else unnamed, options.tasks)
        if not name:  # files for nobody in particular would keep every place from everyone else
            for task, _ in itertools.chain(*batches):
                replace(task, held_until=task.given_at).store(connection)
        paths = [_numbered(path, number) for number in range(1, len(batches) + 1)]
        for file in (*paths, config):
            if file.exists():
                raise InputError(f"{file} already exists. Name a new file.")
    for file, batch in zip(paths, batches, strict=True):
        # Files that share an address share a folder, so that there is one to upload.
        folder = handout.write_materials(spoken_set, path if options.audio_url else file, batch, protocol)
        audio_url = (options.audio_url or f"/data/local-files/?d={quote(folder.name)}").rstrip("/")
        entries = [{"data": _task_data(row, task, audio_url, protocol)} for task, row in batch]
        files.write_whole(file, json.dumps(entries, ensure_ascii=False, indent=1))
    files.write_whole(config, _labelling_config(protocol))
    audio = (
        f"Put the audio of {handout.materials_folder(path)} at {options.audio_url}."
        if options.audio_url
        else "A file's audio is in the folder of its name. Start Label Studio with "
        "LOCAL_FILES_SERVING_ENABLED=true and LOCAL_FILES_DOCUMENT_ROOT set to the folder above that one, "
        "and add the audio's folder to the project as a local storage."
    )
    return (
        f"Wrote {counted(sum(map(len, batches)), 'task')} for {counted(len(paths), 'person', 'people')} to "
        f"{', '.join(map(str, paths))}, and the labelling config to {config}.\n"
        "A file is for one person, who gets no other. Each needs a Label Studio server of their own, since "
        f"people who share one see each other's labels.\n{audio}"
    )


def read(spoken_set: SpokenSet, file: tables.TableSource) -> list[Vote]:
    annotations = list(_from_json(Path(str(file))) if is_json(file) else _from_table(file))
    tasks = handout.tasks_on_file(spoken_set)
    created = read_times([(each.where, each.created or each.updated) for each in annotations])
    updated = read_times([(each.where, each.updated or each.created) for each in annotations])
    raters = _raters(spoken_set, tasks, annotations, list(zip(created, updated, strict=True)))
    votes = []
    for annotation, time in zip(annotations, updated, strict=True):
        for line in LINES:
            label = annotation.labels.get(f"label_{line}", "")
            vote = Vote(annotation.where, raters[annotation.annotator], label, rated_at=time)
            votes.append(handout.place(vote, tasks, annotation.token, line))
    return votes


def _raters(
    spoken_set: SpokenSet,
    tasks: Mapping[str, RatingTask],
    annotations: Sequence[_Annotation],
    times: Sequence[tuple[datetime | None, datetime | None]],
) -> dict[str, str]:
    """Who each annotator is. A number means nothing outside its server, so people are known by their work."""
    stored: dict[tuple[str, str, str], list[tuple[str, datetime]]] = defaultdict(list)
    for rating in vote_log.read_ratings(spoken_set.folder):
        stored[rating.item, rating.group, rating.text_hash].append((rating.rater, rating.rated_at))
    known = vote_log.pseudonyms(spoken_set.folder)
    imported_as: dict[str, dict[str, None]] = {each.annotator: {} for each in annotations}
    made_for: dict[str, dict[str, bool]] = defaultdict(dict)  # and whether their labels are still to come
    for annotation, (created, updated) in zip(annotations, times, strict=True):
        if task := tasks.get(annotation.token):
            own, is_open = _PREFIX + annotation.annotator, bool(task.rater)
            for rater, time in stored[task.item, task.group, task.text_hash]:
                could_be = rater in (task.rater, own) or rater.startswith(f"{own}@")
                is_same = created <= time <= updated if created and updated else True
                if could_be and is_same:
                    imported_as[annotation.annotator][rater] = None
                is_open &= rater != task.rater
            candidates = made_for[annotation.annotator]
            candidates[task.rater] = candidates.get(task.rater, True) and is_open

    raters: dict[str, str] = {}
    for annotator in sorted(imported_as, key=lambda annotator: not imported_as[annotator]):
        own = _PREFIX + annotator
        earlier = sorted(imported_as[annotator], key=lambda rater: not rater.startswith(own))
        expected = [rater for rater, is_open in made_for[annotator].items() if is_open]
        is_taken = annotator.isdigit() and own in known
        stranger = f"{own}@{secrets.token_hex(2)}" if is_taken else annotator and own
        raters[annotator] = next((r for r in earlier + expected if r not in raters.values()), stranger)
        if raters[annotator] not in (*known, "") and any(made_for[annotator]):
            notice(
                f"User {annotator} labelled tasks that were made for someone else, and counts as a new "
                f"rater, {raters[annotator]}. Exclude them if they are that person, or saw their labels."
            )
    return raters


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number}") if number > 1 else path


def _task_data(row: Row, task: RatingTask, audio_url: str, protocol: Protocol) -> dict[str, str]:
    return {
        "task": task.token,
        "audio": f"{audio_url}/{task.token}.wav",
        "question": protocol.page["question"].replace("{attribute}", protocol.name(row.item.domain)),
        **{f"text_{line}": text for line, text in zip(LINES, task.options(row.item), strict=True)},
    }


def _labelling_config(protocol: Protocol) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Audio", name="audio", value="$audio")
    ElementTree.SubElement(view, "Header", value="$question")
    for line in LINES:
        ElementTree.SubElement(view, "Text", name=f"text_{line}", value=f"$text_{line}")
        choices = ElementTree.SubElement(
            view, "Choices", name=f"label_{line}", toName="audio", required="true", showInline="true"
        )
        for role, words in protocol.labels.items():
            ElementTree.SubElement(choices, "Choice", value=words, alias=role)  # exports hold the alias
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _from_json(path: Path) -> Iterator[_Annotation]:
    where = str(path)
    try:
        for number, entry in enumerate(json.loads(files.read_text(path)), start=1):
            where = f"{path}, task {number}"
            for annotation in entry["annotations"]:
                if annotation.get("was_cancelled"):
                    continue
                user = annotation["completed_by"]
                yield _Annotation(
                    where,
                    token=str(entry["data"]["task"]),
                    annotator=str((user["email"] if isinstance(user, dict) else user) or ""),
                    created=str(annotation.get("created_at") or ""),
                    updated=str(annotation.get("updated_at") or ""),
                    labels={
                        result["from_name"]: ", ".join(result["value"]["choices"])
                        for result in annotation["result"]
                        if result.get("type") == "choices"
                    },
                )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{where} is not as Label Studio exports it ({error!r}). Export the project as JSON or CSV."
        ) from error


def _from_table(file: tables.TableSource) -> Iterator[_Annotation]:
    for row in tables.read_table(file, REQUIRED):
        yield _Annotation(
            row.where, row["task"], row["annotator"], row["created_at"], row["updated_at"], row.cells
        )
