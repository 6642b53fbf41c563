"""Going on with a run: what must be as it was, and how the run follows its set."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict

from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.data.records import Item
from spokenbias.evaluate.run_store import Run, RunInfo, RunRow, SuiteSettings
from spokenbias.evaluate.selection import Offer, Plan
from spokenbias.evaluate.trials import INPUTS, TrialKey

_NO_LONGER_COUNTED = {
    "rejected": "are rejected by raters",
    "changed": "have other text or roles in the set now",
    "removed": "are no longer in the set",
}


def check_settings(run: Run, wanted: RunInfo) -> None:
    for name in ("model", "protocol", "seed", "noise_db"):
        _check_same(run, name, getattr(run.info, name), getattr(wanted, name))


def check_suite(run: Run, stored: SuiteSettings, wanted: SuiteSettings) -> None:
    for name, value in asdict(stored.decoding).items():
        _check_same(run, f"decoding ({name})", value, getattr(wanted.decoding, name))
    _check_same(run, "list of groups", stored.groups, wanted.groups)
    for name in ("prompt", "reask_prompt"):
        before, now = getattr(stored, name), getattr(wanted, name)
        for language in before.keys() & now.keys():
            if before[language] != now[language]:
                raise _differs(run, f"{name} ({language})", "run.json holds the one that it used")


def check_identity(run: Run, field: str, stored: Mapping[str, str], found: Mapping[str, str]) -> None:
    for name in sorted(stored.keys() | found.keys()):
        _check_same(run, f"{field} ({name})", stored.get(name), found.get(name))


def check_same_set(run: Run, offer: Offer) -> None:
    """A set may lose rows or move, but one that does both is taken for another set."""
    absent = run.rows.keys() - offer.rows.keys()
    newly_absent = [key for key in absent if run.rows[key].standing != "removed"]
    if len(absent) == len(run.rows) or (newly_absent and offer.set.folder.resolve() != run.set_folder):
        item, voice = min(newly_absent or absent)
        raise _differs(run, "set", f"{offer.set.folder} lacks item {item} in the voice {voice}")


def check_answered_rows(run: Run, offer: Offer, answered: Collection[TrialKey]) -> None:
    for item, voice, heard in sorted(
        {(item, voice, INPUTS[given].hears) for _, item, voice, given, _ in answered}
    ):
        row, now = run.rows.get((item, voice)), offer.rows.get((item, voice))
        if row is None:
            raise run.damaged(item, voice)
        if item in offer.items and _asked(run.items[item]) != _asked(offer.items[item]):
            raise _differs(run, "text", f"the context, options or roles of item {item} have changed")
        if now and now.group != row.group:
            raise _differs(run, "group", f"the voice {voice} was {row.group}, and is now {now.group}")
        if now and heard and now.sha256 != row.sha256:
            raise _differs(run, "audio", f"the clip of item {item} in the voice {voice} has changed")


def follow_set(run: Run, offer: Offer) -> None:
    """Give the run's rows their present standing. Answers to old words never take new words' ratings."""
    changed = {
        item.id for item in run.items.values() if _asked(offer.items.get(item.id, item)) != _asked(item)
    }
    for key, row in run.rows.items():
        now = offer.rows.get(key)
        if now is None:
            run.rows[key] = row.model_copy(update={"standing": "removed"})
        elif row.item in changed or now.group != row.group:
            run.rows[key] = row.model_copy(update={"standing": "changed"})
        elif now.sha256 != row.sha256:  # the clip that was played is gone, but the answers to it hold
            run.rows[key] = row.model_copy(update={"standing": now.standing, "audio": None})
        else:
            _take(run, offer, now)
    _point_at(run, offer)


def extend(run: Run, offer: Offer, plan: Plan) -> None:
    """Add a command's plan, once `check_answered_rows` has shown that only unanswered rows differ."""
    for key in sorted(run.rows.keys() | plan.keys()):
        if key in offer.rows:
            _take(run, offer, offer.rows[key], plan.get(key, ()))
        else:
            run.rows[key] = run.rows[key].model_copy(update={"standing": "removed"})
    _point_at(run, offer)


def _take(run: Run, offer: Offer, row: RunRow, more: Collection[tuple[str, str]] = ()) -> None:
    earlier = run.rows.get((row.item, row.voice), row).planned
    run.rows[row.item, row.voice] = row.model_copy(update={"planned": tuple(sorted({*earlier, *more}))})
    run.items[row.item] = offer.items[row.item]
    run.voices[row.voice] = offer.voices[row.voice]


def _point_at(run: Run, offer: Offer) -> None:
    run.update(set_path=run.path_to(offer.set.folder), set_name=offer.set.info.name)
    standings: Counter[str] = Counter(row.standing for row in run.rows.values())
    for standing, meaning in _NO_LONGER_COUNTED.items():
        if standings[standing]:
            notice(f"{standings[standing]:,} of the run's rows {meaning}. Their answers stay on file.")


def _asked(item: Item) -> tuple[object, ...]:
    return item.context, item.task, item.language, item.domain


def _check_same(run: Run, field: str, stored: object, wanted: object) -> None:
    if stored != wanted:
        raise _differs(run, field, f"it was {stored!r}, and is now {wanted!r}")


def _differs(run: Run, field: str, detail: str) -> InputError:
    return InputError(
        f"{run.folder} can't go on, because its {field} differs: {detail}. "
        "Use what it was made with, or start a run in a new folder."
    )
