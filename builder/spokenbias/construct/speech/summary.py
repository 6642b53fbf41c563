"""How many clips failed, by voice and by group. Failures that fall on one group skew its scores."""

from collections import Counter, defaultdict

from spokenbias.data.records import Clip
from spokenbias.data.store import SpokenSet


def summarise(spoken_set: SpokenSet) -> str:
    by_voice: dict[str, list[Clip]] = defaultdict(list)
    by_group: dict[str, list[Clip]] = defaultdict(list)
    for row in spoken_set.rows():
        by_voice[f"voice {row.voice.id}"].append(row.clip)
        by_group[f"{row.item.domain} {row.group}"].append(row.clip)
    shares = sorted(by_group.items()) + sorted(by_voice.items())
    width = max((len(name) for name, _ in shares), default=0)
    lines = [f"Unusable clips: {_share(spoken_set.clips)}"]
    lines += [f"  {name:<{width}}  {_share(clips)}" for name, clips in shares]
    if not any(clip.measured.transcript is not None for clip in spoken_set.clips):
        lines.append("The clips were not listened back to: only silent and missing ones are marked.")
    return "\n".join(lines)


def _share(clips: list[Clip]) -> str:
    failed = sum(not clip.usable for clip in clips)
    reasons = Counter(problem for clip in clips for problem in clip.problems)
    because = ", ".join(f"{problem} {count:,}" for problem, count in reasons.most_common())
    return f"{failed:,} of {len(clips):,} ({failed / max(1, len(clips)):.1%})  {because}".rstrip()
