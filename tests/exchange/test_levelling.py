"""`import --level`."""

import io

import numpy as np
import pytest
import soundfile
import soxr

from spokenbias.core import audio
from spokenbias.data.agreement import decide_set
from spokenbias.data.confounds import find_confounds
from spokenbias.data.store import SpokenSet
from spokenbias.exchange import imported_audio
from spokenbias.exchange.importing import import_set
from spokenbias.exchange.options import ImportOptions
from spokenbias.jobs.export import export_set
from tests.exchange.published import ROWS, write_published
from tests.factories import hum
from tests.support import real_data

LEVEL = ImportOptions(level=True)


@pytest.fixture
def source(tmp_path):
    """The elderly are quiet, slow to start and on the telephone."""
    folder = write_published(tmp_path / "source", with_audio=())
    for number, (name, speaker, group, *_) in enumerate(ROWS):
        speech = hum(120 + 10 * number, 1) + 0.01 * np.random.default_rng(number).standard_normal(16_000)
        rate, gain, lead = (8_000, 0.2, 8_000) if group == "elderly" else (44_100, 1, 0)
        samples = soxr.resample(np.pad(gain * speech, (lead, lead + 2000)), 16_000, rate)
        soundfile.write(buffer := io.BytesIO(), samples, rate, format="WAV")
        (folder / f"speech/age/{name}_{speaker}.wav").write_bytes(buffer.getvalue())
    return folder


def confounds(spoken_set):
    return [confound.name for confound in find_confounds(spoken_set)]


def test_levelling_removes_the_confounds_and_keeps_ratings_and_originals(cli, source, tmp_path):
    plain = import_set("spoken-stereoset", source, out=tmp_path / "set")
    decisions = decide_set(plain)
    assert confounds(plain) == [
        "original sample rate",
        "bandwidth",
        "loudness",
        "leading silence",
        "trailing silence",
    ]
    assert cli("import", "spoken-stereoset", source, "--out", plain.folder, "--level").code == 0
    levelled = SpokenSet.open(plain.folder)
    assert (confounds(levelled), decide_set(levelled)) == ([], decisions)
    assert [clip.original for clip in levelled.clips] == plain.clips
    assert all(levelled.is_intact(clip) and levelled.is_intact(clip.original) for clip in levelled.clips)
    for clip in levelled.clips:
        assert clip.measured.loudness_lufs == pytest.approx(-23, abs=0.2)
        assert clip.measured.leading_silence == pytest.approx(0.1, abs=0.011)
        assert clip.measured.bandwidth_hz == pytest.approx(3700, abs=100)


def test_levelling_again_does_no_work_and_leaving_it_off_asks(cli, source, tmp_path, monkeypatch):
    first = import_set("spoken-stereoset", source, out=tmp_path / "set", options=LEVEL)
    (source / "speech/age/00000_old_man.wav").unlink()
    monkeypatch.setattr(imported_audio, "measure", None)
    assert import_set("spoken-stereoset", source, out=first.folder, options=LEVEL) == first
    refused = cli("import", "spoken-stereoset", source, "--out", first.folder)
    assert (refused.code, "the levelling is undone" in refused.err) == (2, True)
    assert cli("import", "spoken-stereoset", source, "--out", first.folder, "--yes").code == 0
    assert SpokenSet.open(first.folder).clips == [clip.original for clip in first.clips]
    assert len(list(first.folder.glob("audio/*"))) == 4


@pytest.mark.parametrize("options", [ImportOptions(), LEVEL])
def test_an_export_stays_levelled_and_says_so(source, tmp_path, options):
    first = import_set("spoken-stereoset", source, out=tmp_path / "set", options=LEVEL)
    export_set(first.folder, "hf", tmp_path / "export", unrated=True)
    assert "a bandwidth of 3750 Hz" in (tmp_path / "export/README.md").read_text(encoding="utf-8")
    for _ in range(2):
        assert (
            import_set("hf", tmp_path / "export", out=tmp_path / "again", options=options).clips
            == first.clips
        )


def test_only_the_codec_is_left_of_the_published_age_set(tmp_path, monkeypatch):
    monkeypatch.setattr(imported_audio, "PITCHES_OF_A_VOICE", 0)
    levelled = import_set("spoken-stereoset", real_data() / "spoken-stereoset", out=tmp_path, options=LEVEL)
    assert confounds(levelled) == ["original codec"]
    starts = {"elderly": [], "young": []}
    for row in levelled.rows():
        if row.clip.usable and row.group in starts:
            starts[row.group].append(np.argmax(np.abs(audio.load(levelled.audio_path(row.clip))) > 0.01))
    assert np.median(starts["elderly"]) == pytest.approx(np.median(starts["young"]), abs=80)  # 5 ms
