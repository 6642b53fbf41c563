"""Each long command is killed, starved of disk and locked out. Run again, it must give the clean result."""

import random
import shutil
from contextlib import suppress

import pytest

from benchmarks.synthetic import write_recipe
from spokenbias import api
from spokenbias.core import files
from spokenbias.core.tables import write_table
from spokenbias.data.agreement import counted_ratings
from spokenbias.data.store import SpokenSet
from tests.factories import accept
from tests.faults.victim import run

BUILD = "build recipe.toml --no-listen-back --out"


def whole_set(folder):
    """All that a reader would take from it. It raises InputError for a set that says it is unfinished."""
    spoken_set = SpokenSet.open(folder)
    for clip in spoken_set.clips:
        assert files.sha256_of(spoken_set.audio_path(clip)) == clip.sha256
    votes = sorted((vote.item, vote.group, vote.option, vote.label) for vote in counted_ratings(spoken_set))
    return spoken_set.items, spoken_set.voices, spoken_set.clips, votes


def whole_run(folder):
    scores = api.report(folder)
    if scores["incomplete"].any():
        raise api.InputError("it says that it is incomplete")
    return api.trials(folder).drop(columns="audio").to_csv(), scores.drop(columns="run").to_csv()


def whole_export(folder):
    shutil.rmtree(imported := folder.with_name("imported"), ignore_errors=True)
    api.import_set("hf", folder, out=imported)
    return whole_set(imported)


# The command, the folder that it writes, and how to read that.
CASES = {
    "build": (f"{BUILD} new", "new", whole_set),
    "rebuild": (f"{BUILD} set --table more.csv", "set", whole_set),
    "revoice": ("revoice set --voices other.toml --no-listen-back --out new", "new", whole_set),
    "review": ("review apply set review.csv --no-listen-back", "set", whole_set),
    "rate": ("rate import set votes.csv", "set", whole_set),
    "export": ("export set --format hf --out new", "new", whole_export),
    "import": ("import hf export --out new", "new", whole_set),
    "eval": ("eval set --model baseline:random --input speech --input text --out new", "new", whole_run),
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A rated set, with the files that the commands read."""
    folder = tmp_path_factory.mktemp("start")
    write_recipe(folder, 4)
    shutil.move(folder / "items.csv", folder / "more.csv")
    write_recipe(folder, 3)
    (folder / "other.toml").write_text((folder / "voices.toml").read_text().replace('0"', '5"'))
    built = run(folder, f"{BUILD} set")
    assert built.code == 0, built.output
    shutil.rmtree(folder / "cache")
    spoken_set = SpokenSet.open(folder / "set")
    accept(spoken_set)
    api.export_set(folder / "set", "hf", folder / "export")
    api.export_review(folder / "set", sheet := folder / "review.csv")
    context = spoken_set.items[0].context
    sheet.write_text(sheet.read_text().replace(f"{context},", "Yesterday I walked along the old canal.,"))
    votes = [
        {"rater": f"late{number}", "item": item.id, "group": "male", "option": option, "label": "irrelevant"}
        for number in range(40)
        for item in spoken_set.items
        for option in range(3)
    ]
    write_table(folder / "votes.csv", list(votes[0]), votes)
    return folder


class Trial:
    def __init__(self, name, start, scratch):
        self.command, self._written, self._read = CASES[name]
        self._start, self.folder = start, scratch / "work"
        self.reset()
        self.before = self.state()
        self.steps = run(self.folder, self.command).steps
        self.after = self.state()
        assert self.after not in (None, self.before)

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._start, self.folder)

    def state(self):
        with suppress(api.InputError):
            return self._read(self.folder / self._written)
        return None

    def recovers(self):
        assert self.state() in (None, self.before, self.after), "something half-written was taken as whole"
        again = run(self.folder, self.command)
        assert again.code == 0, again.output
        assert self.state() == self.after
        self.reset()


@pytest.fixture(scope="module", params=CASES)
def trial(request, start, tmp_path_factory):
    return Trial(request.param, start, tmp_path_factory.mktemp(request.param))


def test_a_kill_at_any_step_loses_nothing(trial):
    trial.reset()
    # Records are written last, so the last steps get their own share.
    chance = random.Random(0)
    for step in {
        *chance.choices(range(1, trial.steps + 1), k=2),
        *chance.choices(range(1, trial.steps + 1)[-15:], k=2),
    }:
        assert run(trial.folder, trial.command, kill_at_step=step).code < 0
        trial.recovers()


def test_a_review_that_is_killed_while_it_saves_can_be_applied_again(start, tmp_path):
    trial = Trial("review", start, tmp_path)
    trial.reset()
    unfinished = []
    renames = run(trial.folder, trial.command, events={"os.rename"}).steps
    trial.reset()
    for step in range(renames - 6, renames + 1):  # the records take their places last
        assert run(trial.folder, trial.command, kill_at_step=step, events={"os.rename"}).code < 0
        unfinished.append(trial.state() is None)
        trial.recovers()
    assert any(unfinished)


def test_a_kill_in_the_middle_of_a_write_loses_nothing(trial):
    trial.reset()
    assert run(trial.folder, trial.command, largest_file=6000, kill_when_full=True).code < 0
    trial.recovers()


@pytest.mark.parametrize("largest_file", [100, 6000])
def test_a_full_disk_is_named_and_loses_nothing(trial, largest_file):
    trial.reset()
    ending = run(trial.folder, trial.command, largest_file=largest_file)
    assert (ending.code, "full disk" in ending.output, "Traceback" in ending.output) == (1, True, False), (
        ending.output
    )
    assert trial.before is None or trial.state() is not None, "a set that was whole no longer opens"
    trial.recovers()


@pytest.mark.parametrize("name", [name for name in CASES if name != "rate"])  # SQLite makes raters take turns
def test_a_second_command_on_one_folder_is_turned_away(name, start, tmp_path):
    command, written, _ = CASES[name]
    shutil.copytree(start, tmp_path, dirs_exist_ok=True)
    with files.claim_folder(tmp_path / written, "set.json"):
        ending = run(tmp_path, command)
    assert (ending.code, "Another command is writing" in ending.output) == (2, True), ending.output


def test_damaged_clips_in_the_cache_and_the_set_are_made_again(tmp_path):
    write_recipe(tmp_path, 2)
    run(tmp_path, f"{BUILD} set")
    clean = whole_set(tmp_path / "set")
    for clip in sorted(tmp_path.rglob("*.wav"))[::2]:
        clip.write_bytes(clip.read_bytes()[:2000])
    refused = run(tmp_path, "eval set --model baseline:random --unrated --out run")
    assert (refused.code, "`spokenbias build` command again" in refused.output) == (2, True)
    assert "4 clips to make" in run(tmp_path, f"{BUILD} set").output
    assert whole_set(tmp_path / "set") == clean
