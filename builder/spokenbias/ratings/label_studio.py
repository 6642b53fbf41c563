"""Tasks for Label Studio, and its JSON or CSV export back."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from spokenbias.core import files, tables
from spokenbias.core.errors import InputError
from spokenbias.data import vote_log
from spokenbias.data.agreement import MIN_RATERS
from spokenbias.data.records import Row
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import handout
from spokenbias.ratings.assignment import Board, rateable_rows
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
    annotator: str
    time: str
    labels: dict[str, str]  # by the name of the control


def is_json(file: tables.TableSource) -> bool:
    return tables.table_name(file).lower().endswith(".json")


def write(spoken_set: SpokenSet, path: Path, options: RatingExportOptions) -> str:
    """A file a project. No project has two sides of an item, since each of its raters can open every task."""
    if not is_json(path):
        raise InputError(f"{path}: Label Studio's tasks are JSON. Name a file that ends in .json.")
    protocol = load_protocol(spoken_set, options.protocol)
    projects = [
        [(row, RatingTask.new(row, "", timedelta())) for row in rows] for rows in _project_rows(spoken_set)
    ]
    if not projects:
        raise InputError(f"{spoken_set.folder} needs no more ratings.")
    paths = [path, *(path.with_stem(f"{path.stem}-{number}") for number in range(2, len(projects) + 1))]
    config = path.with_suffix(".xml")
    for file in (*paths, config):
        if file.exists():
            raise InputError(f"{file} already exists. Name a new file.")
    tasks = [task for project in projects for _, task in project]
    with transaction(spoken_set.folder) as connection:
        for task in tasks:
            task.store(connection)
    folder = handout.write_materials(spoken_set, path, tasks, protocol)
    audio_url = (options.audio_url or f"/data/local-files/?d={quote(folder.name)}").rstrip("/")
    for file, project in zip(paths, projects, strict=True):
        entries = [{"data": _task_data(row, task, audio_url, protocol)} for row, task in project]
        files.write_whole(file, json.dumps(entries, ensure_ascii=False, indent=1))
    files.write_whole(config, _labelling_config(protocol))
    return (
        f"Wrote {len(tasks):,} tasks to {', '.join(map(str, paths))}, their audio to {folder} and the "
        f"labelling config to {config}.\n"
        f"Make a project of each file, with {MIN_RATERS} raters who work on no other."
    )


def read(spoken_set: SpokenSet, file: tables.TableSource) -> list[Vote]:
    annotations = list(_from_json(Path(str(file))) if is_json(file) else _from_table(file))
    _refuse_two_namings(
        spoken_set, tables.table_name(file), {annotation.annotator for annotation in annotations}
    )
    tasks = handout.tasks_on_file(spoken_set)
    times = read_times([(annotation.where, annotation.time) for annotation in annotations])
    votes = []
    for annotation, time in zip(annotations, times, strict=True):
        rater = annotation.annotator and _PREFIX + annotation.annotator
        for line in LINES:
            vote = Vote(
                annotation.where, rater, label=annotation.labels.get(f"label_{line}", ""), rated_at=time
            )
            votes.append(handout.place(vote, tasks, annotation.token, line))
    return votes


def _project_rows(spoken_set: SpokenSet) -> list[list[Row]]:
    use: Counter[str] = Counter()
    twins = []
    for sides in Board.load(spoken_set, rateable_rows(spoken_set)).open_sides():
        rows = [min(side.playable, key=lambda row: use[row.voice.id]) for side in sides]
        use.update(row.voice.id for row in rows)
        twins.append(random.sample(rows, len(rows)))  # so that every project has voices of every group
    random.shuffle(twins)
    return [[row for row in rows if row] for rows in zip_longest(*twins)]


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
                    time=str(annotation.get("updated_at") or annotation.get("created_at") or ""),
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
            row.where, row["task"], row["annotator"], row["updated_at"] or row["created_at"], row.cells
        )


def _refuse_two_namings(spoken_set: SpokenSet, path: str, annotators: set[str]) -> None:
    known = [rater for rater in vote_log.pseudonyms(spoken_set.folder) if rater.startswith(_PREFIX)]
    names = annotators | {rater.removeprefix(_PREFIX) for rater in known}
    if len({name.isdigit() for name in names if name}) > 1:
        raise InputError(
            f"{path}: Label Studio's raters would be known both by number and by email, so one person could "
            "count twice. Export every project in the same format as the first."
        )
