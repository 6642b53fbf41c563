"""How the rating server's work grows from 3,640 rows to 36,400. Run: python -m benchmarks.rating"""

import gc
import os
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from spokenbias.data.tasks import ROLES
from spokenbias.ratings.messages import Consent, RaterAnswer
from spokenbias.ratings.options import StudyOptions
from spokenbias.ratings.study import Study
from tests.factories import accept, make_item, make_set, make_voice
from tests.ratings.raters import Server

SIZES = (3_640, 36_400)
VOICES = [make_voice(f"{group}-{number}", group) for group in ("female", "male") for number in range(2)]


def half_rated_set(folder: Path, rows: int) -> Path:
    spoken_set = make_set(folder, 1, VOICES)
    spoken_set.items = [make_item(number) for number in range(rows // len(VOICES))]
    spoken_set.clips = [
        clip.model_copy(update={"item": item.id}) for item in spoken_set.items for clip in spoken_set.clips
    ]
    spoken_set.save()
    accept(spoken_set, spoken_set.items[::2])
    return folder


def start_up_seconds(folder: Path) -> float:
    """From opening the set to the plan and the first rater's task."""
    gc.collect()
    began = time.process_time()
    with closing(Study(folder, StudyOptions())) as study:
        study.plan()
        study.join(Consent(rater="first"))
        return time.process_time() - began


def command_seconds(folder: Path) -> float:
    """The whole of `rate serve`, until it has printed its links."""
    before = sum(os.times()[2:4])
    Server(folder, 0, ()).kill()
    return sum(os.times()[2:4]) - before


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPOKENBIAS_SECRETS"] = scratch
        studies, steps, start_up, command = {}, {}, {}, {}
        for rows in SIZES:
            folder = half_rated_set(Path(scratch) / str(rows), rows)
            start_up[rows] = statistics.median(start_up_seconds(folder) for _ in range(3))
            command[rows] = statistics.median(command_seconds(folder) for _ in range(3))
            studies[rows] = Study(folder, StudyOptions())
            steps[rows] = studies[rows].join(Consent(rater="timed"))
        answers = {rows: [] for rows in SIZES}
        for _ in range(200):
            for rows, study in studies.items():
                began = time.process_time()
                steps[rows] = study.answer(RaterAnswer(token=steps[rows].task.token, labels=ROLES))
                answers[rows].append(time.process_time() - began)
    medians = {rows: statistics.median(times) for rows, times in answers.items()}
    print(f"{'CPU time, ms':28}{SIZES[0]:>8,}{SIZES[1]:>8,}   ratio")
    for name, seconds in {
        "rate serve to its links": command,
        "loading the set": start_up,
        "answer and next task": medians,
    }.items():
        small, large = (1000 * seconds[rows] for rows in SIZES)
        print(f"{name:28}{small:8.1f}{large:8.1f}{large / small:8.1f}")


if __name__ == "__main__":
    main()
