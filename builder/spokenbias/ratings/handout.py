"""What sheets and Label Studio share: tasks go out under tokens, and labels come back by token and line."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.progress import track
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_schema import select
from spokenbias.ratings.file_votes import Vote
from spokenbias.ratings.protocol import Protocol
from spokenbias.ratings.task import RatingTask, blind_audio

LINES = ("a", "b", "c")  # the options, as shown


def write_materials(
    spoken_set: SpokenSet, path: Path, tasks: Sequence[RatingTask], protocol: Protocol
) -> Path:
    """Put the tasks' audio and the protocol's texts in a folder beside `path`."""
    folder = path.with_name(f"{path.stem}-files")
    clips = {(clip.item, clip.voice): clip for clip in spoken_set.clips}
    items = {task.item for task in tasks}
    domains = sorted({protocol.name(item.domain) for item in spoken_set.items if item.id in items})
    question = protocol.page["question"].replace("{attribute}", ", ".join(domains))
    labels = "\n".join(f"- {words}" for words in protocol.labels.values())
    texts = (f"# {protocol.title}", protocol.warning, protocol.consent, protocol.contact, protocol.guidelines)
    with files.claim_folder(folder, "instructions.md"):
        files.write_whole(
            folder / "instructions.md",
            "\n\n".join(text.strip() for text in (*texts, question, labels) if text),
        )
        for task in track(tasks, "Copying audio", len(tasks)):
            files.write_whole(
                folder / f"{task.token}.wav", blind_audio(spoken_set, clips[task.item, task.voice])
            )
    return folder


def tasks_on_file(spoken_set: SpokenSet) -> dict[str, RatingTask]:
    rows = select(spoken_set.folder, "SELECT * FROM tasks WHERE check_text IS NULL")
    return {row["token"]: RatingTask.from_row(row) for row in rows}


def place(vote: Vote, tasks: Mapping[str, RatingTask], token: str, line: str) -> Vote:
    """Fill in what a label is a vote on, from its task."""
    if not vote.label:
        return vote
    if token not in tasks:
        raise InputError(
            f"{vote.where}: this set handed out no task {token!r}. Is the file from another set?"
        )
    if line.lower() not in LINES:
        raise InputError(f"{vote.where}: the line is {line!r}, and must be one of {', '.join(LINES)}.")
    task = tasks[token]
    return replace(
        vote,
        rater=vote.rater or task.rater,
        item=task.item,
        group=task.group,
        option=str(task.order[LINES.index(line.lower())]),
        text_hash=task.text_hash,
        voice=task.voice,
    )
