"""One rater's tasks as a spreadsheet, with the audio in a folder beside it. It shows no roles or groups."""

from datetime import timedelta
from pathlib import Path

from spokenbias.core import tables
from spokenbias.core.errors import InputError
from spokenbias.data import vote_log
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import handout
from spokenbias.ratings.assignment import Board, rateable_rows
from spokenbias.ratings.dates import read_times
from spokenbias.ratings.file_votes import Vote
from spokenbias.ratings.options import RatingExportOptions
from spokenbias.ratings.protocol import load_protocol
from spokenbias.ratings.raters import barred_raters
from spokenbias.ratings.task import RatingTask

REQUIRED = ("task", "line", "label")
_COLUMNS = ("audio", "text", "label", "rater", "task", "line")
_HOLD = timedelta(days=14)


def write(spoken_set: SpokenSet, path: Path, options: RatingExportOptions) -> str:
    name = (options.rater or "").strip()
    if not name:
        raise InputError("A sheet is for one person, who sees one side of each item. Name them with --rater.")
    rows = {(row.item.id, row.voice.id): row for row in rateable_rows(spoken_set)}
    protocol = load_protocol(spoken_set, options.protocol)
    barred = barred_raters(spoken_set.folder)
    with transaction(spoken_set.folder) as connection:
        board = Board.load(spoken_set, rows.values())
        rater = vote_log.enrol(connection, name)
        if rater in barred:
            raise InputError(f"{rater} is excluded, so their ratings would not count.")
        tasks = [task for task in board.held_by(rater) if (task.item, task.voice) in rows]
        while len(tasks) < (options.tasks or len(rows)) and (row := board.choose(rater)):
            tasks.append(RatingTask.new(row, rater, _HOLD))
            tasks[-1].store(connection)
            board.hold(tasks[-1])
        if not tasks:
            raise InputError(f"{spoken_set.folder} needs nothing more that {rater} may rate.")
    pseudonym = vote_log.pseudonyms(spoken_set.folder)[rater]
    folder = handout.write_materials(spoken_set, path, tasks, protocol)
    lines = (
        {
            "audio": f"{folder.name}/{task.token}.wav",
            "text": text,
            "rater": pseudonym,
            "task": task.token,
            "line": line,
        }
        for task in tasks
        for line, text in zip(handout.LINES, task.options(rows[task.item, task.voice].item), strict=True)
    )
    tables.write_table(path, _COLUMNS, lines)
    return f"Wrote {len(tasks):,} tasks for {rater}. Send them {path} and the folder {folder}."


def read(spoken_set: SpokenSet, file: tables.TableSource) -> list[Vote]:
    rows = tables.read_table(file, REQUIRED)
    tasks = handout.tasks_on_file(spoken_set)
    times = read_times([(row.where, row["rated_at"] if row["label"] else "") for row in rows])
    votes = [
        Vote(row.where, row["rater"], row["label"], rated_at=time, rater_prefilled=True)
        for row, time in zip(rows, times, strict=True)
    ]
    return [
        handout.place(vote, tasks, row["task"], row["line"]) for vote, row in zip(votes, rows, strict=True)
    ]
