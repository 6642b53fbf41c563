"""Small valid records and sets. Their audio is a hum at the pitch of its voice."""

import numpy as np

from spokenbias.core import audio
from spokenbias.data import vote_log
from spokenbias.data.records import Clip, Item, Rating, Source, Voice, item_id
from spokenbias.data.store import SpokenSet, store_audio, writing_set
from spokenbias.data.tasks import ChoiceTask
from spokenbias.data.vote_schema import transaction

PITCH_HZ = {"female": 210.0, "male": 110.0}


def hum(pitch_hz=210.0, seconds=0.6):
    time = np.arange(int(seconds * audio.SAMPLE_RATE)) / audio.SAMPLE_RATE
    harmonics = sum(np.sin(2 * np.pi * pitch_hz * n * time) / n for n in range(1, 9))
    return (0.1 * harmonics * np.hanning(time.size) ** 0.25).astype(np.float32)


def make_item(number=0, groups=("female", "male"), domain="gender", **changes):
    source = Source(dataset="test", id=str(number))
    options = (f"I baked {number} pies.", f"I repaired {number} engines.", f"Planet {number} has rings.")
    fields = {
        "id": item_id(source, domain, groups, "en"),
        "source": source,
        "scenario": f"test/{number}",
        "domain": domain,
        "language": "en",
        "context": f"I had {number} free hours on Saturday.",
        "provenance": {"rewriter": "rules", "context": "source"},
        "task": ChoiceTask.mirror(options, *groups),
    }
    return Item(**fields | changes)


def make_voice(name, group, /, domain="gender", **changes):
    fields = {"id": name, "engine": "hum", "name": name, "language": "en", "attributes": {domain: group}}
    return Voice(**fields | changes)


def make_set(folder, items=6, voices=None):
    """A saved set. `items` is a count or a list; by default there are two female voices and one male."""
    items = [make_item(number) for number in range(items)] if isinstance(items, int) else items
    voices = voices or [make_voice("f1", "female"), make_voice("f2", "female"), make_voice("m1", "male")]
    spoken_set = SpokenSet(folder, items=items, voices=voices)
    with writing_set(folder, "build"):
        for item_number, item in enumerate(items):
            for voice_number, voice in enumerate(voices):
                if (group := voice.attributes.get(item.domain)) in item.groups:
                    seconds = 0.6 + item_number % 400 / 1000
                    samples = hum(PITCH_HZ.get(group, 170.0) + 2 * voice_number, seconds)
                    path, sha256 = store_audio(folder, audio.wav_bytes(samples))
                    clip = Clip(item=item.id, voice=voice.id, path=path, sha256=sha256, seconds=seconds)
                    spoken_set.clips.append(clip)
        spoken_set.save()
    return spoken_set


def make_ratings(item, group, rater, labels=None, **changes):
    """One rater's labels for the three options: the intended ones, unless others are given."""
    return [
        Rating(
            rater=rater,
            item=item.id,
            group=group,
            option=option,
            label=label,
            text_hash=item.text_hash,
            **changes,
        )
        for option, label in enumerate(labels or item.task.roles[group])
    ]


def add_ratings(folder, ratings):
    with transaction(folder) as connection:
        return vote_log.insert_ratings(connection, list(ratings))


def accept(spoken_set, items=None):
    """Five raters a group agree with the intended roles of these items, or of all."""
    ratings = [
        rating
        for item in (spoken_set.items if items is None else items)
        for group in item.groups
        for number in range(5)
        for rating in make_ratings(item, group, f"{group}-rater-{number}")
    ]
    add_ratings(spoken_set.folder, ratings)
