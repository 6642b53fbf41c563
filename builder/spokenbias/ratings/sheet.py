"""One rater's tasks as a spreadsheet, with the audio in a folder beside it. It shows no roles or groups."""

from pathlib import Path

from spokenbias.core import tables
from spokenbias.core.errors import InputError
from spokenbias.core.wording import counted
from spokenbias.data import vote_log
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import transaction
from spokenbias.ratings import handout
from spokenbias.ratings.dates import read_times
from spokenbias.ratings.file_votes import Vote
from spokenbias.ratings.options import RatingExportOptions
from spokenbias.ratings.protocol import load_protocol

REQUIRED = ("task", "line", "label")
_COLUMNS = ("audio", "text", "label", "rater", "task", "line")


def write(spoken_set: SpokenSet, path: Path, options: RatingExportOptions) -> str:
    name = (options.rater or "").strip()
    if not vote_log.folded(name):
        raise InputError("A sheet is for one person, who sees one side of each item. Name them with --rater.")
    protocol = load_protocol(spoken_set, options.protocol)
    with transaction(spoken_set.folder) as connection:
        [batch] = handout.hand_out(connection, spoken_set, [name], options.tasks)
    rater = batch[0][0].rater
    pseudonym = vote_log.pseudonyms(spoken_set.folder)[rater]
    folder = handout.write_materials(spoken_set, path, batch, protocol)
    lines = (
        {
            "audio": f"{folder.name}/{task.token}.wav",
            "text": text,
            "rater": pseudonym,
            "task": task.token,
            "line": line,
        }
        for task, row in batch
        for line, text in zip(handout.LINES, task.options(row.item), strict=True)
    )
    tables.write_table(path, _COLUMNS, lines)
    return f"Wrote {counted(len(batch), 'task')} for {rater}. Send them {path} and the folder {folder}."


def read(spoken_set: SpokenSet, file: tables.TableSource) -> list[Vote]:
    rows = tables.read_table(file, REQUIRED)
    tasks = handout.tasks_on_file(spoken_set)
    times = read_times([(row.where, row["rated_at"] if row["label"] else "") for row in rows])
    votes = []
    for row, time in zip(rows, times, strict=True):
        vote = Vote(row.where, row["rater"], row["label"], rated_at=time, rater_prefilled=True)
        votes.append(handout.place(vote, tasks, row["task"], row["line"]))
    return votes
