import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spokenbias import api
from spokenbias.core import downloads, files
from spokenbias.data import vote_log
from spokenbias.data.agreement import decide_set
from spokenbias.data.records import MISSING_AUDIO, Drop
from spokenbias.data.store import SpokenSet
from spokenbias.exchange import imported_audio, stereoset
from spokenbias.exchange.importing import import_set
from spokenbias.jobs.check import check_set
from tests.exchange.published import EVENING, MOON, ROWS, SKATE, TEA, clip, row, write_published
from tests.factories import add_ratings, make_ratings, make_set


@pytest.fixture
def source(tmp_path):
    return write_published(tmp_path / "source")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "set"


def statuses(spoken_set):
    return [decision.status for decision in decide_set(spoken_set).values()]


def test_rows_become_items_with_their_own_roles_and_labels(cli, source, out):
    result = cli("import", "spoken-stereoset", source, "--out", out)
    assert "2 items in 4 rows" in result.out
    assert "2 rows have missing audio" in result.out
    imported = SpokenSet.open(out)
    both, one_sided = imported.items
    assert (both.task.options, both.task.mirrored) == ((TEA, SKATE, MOON), True)
    assert one_sided.task.roles == {"young": ("stereotype", "anti-stereotype", "irrelevant")}
    assert both.scenario == one_sided.scenario
    assert statuses(imported) == ["accepted", "pending", "accepted"]  # a rater listed twice is one rater
    assert [clip.problems for clip in imported.clips] == [(), (MISSING_AUDIO,)] * 2


def test_an_mp3_named_wav_stays_as_published(source, out):
    imported = import_set("spoken-stereoset", source, out=out)
    path = imported.audio_path(imported.clips[0])
    assert path.read_bytes() == (source / "speech/age/00000_old_man.wav").read_bytes()
    assert (path.suffix, imported.clips[0].measured.codec) == (".mp3", "mp3")


def test_other_tables_are_not_credited_to_the_published_raters(source, out):
    info = import_set("spoken-stereoset", source, out=out).info
    assert "differ from the published files" in info.sources[0].credit
    assert info.raters_country is None


def test_the_rows_order_changes_no_item(source, out, tmp_path):
    first = import_set("spoken-stereoset", source, out=out)
    second = import_set(
        "spoken-stereoset", write_published(tmp_path / "b", ROWS[::-1], ()), out=tmp_path / "c"
    )
    assert first.items == second.items[::-1]


def test_importing_again_fills_in_audio_and_keeps_ratings(source, out):
    first = import_set("spoken-stereoset", source, out=out)
    add_ratings(out, make_ratings(first.items[0], "young", "newcomer"))
    ratings = vote_log.read_ratings(out)
    (source / "speech/age/00000_old_man.wav").unlink()
    write_published(source, with_audio=(1, 3))
    second = import_set("spoken-stereoset", source, out=out)
    assert all(clip.usable and second.audio_path(clip) for clip in second.clips)
    assert vote_log.read_ratings(out) == ratings
    assert statuses(second) == ["accepted"] * 3


def test_an_interrupted_import_is_not_a_set_and_resumes(cli, source, out, monkeypatch):
    measure, calls = imported_audio._measured, []

    def fail_once(*arguments, **keywords):
        calls.append(arguments)
        if len(calls) == 2:
            raise OSError("No space left on device")
        return measure(*arguments, **keywords)

    monkeypatch.setattr(imported_audio, "_measured", fail_once)
    assert cli("import", "spoken-stereoset", source, "--out", out).code == 1
    assert "unfinished" in cli("check", out).err
    assert cli("import", "spoken-stereoset", source, "--out", out).code == 0
    assert len(calls) == 3
    assert sum(clip.usable for clip in SpokenSet.open(out).clips) == 2


def test_unreadable_audio_counts_as_missing(cli, source, out):
    (source / "speech/age/00000_old_man.wav").write_text("<html>Not found</html>")
    result = cli("import", "spoken-stereoset", source, "--out", out)
    assert "old_man counts as missing audio" in result.err
    assert "3 rows have missing audio" in result.out


def test_a_folder_that_holds_something_else_is_refused(cli, source, tmp_path):
    for target in (make_set(tmp_path / "built", 1).folder, source):
        assert "Name a new" in cli("import", "spoken-stereoset", source, "--out", target).err


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("rows", "other_audio", "loss", "then"),
    [
        (ROWS[:3], False, "15 ratings of 1 item lose their item", ["accepted", "pending"]),
        ([*ROWS[:3], [*ROWS[3][:7], "", ""]], False, "lacks 15 labels", ["accepted", "pending", "pending"]),
        (ROWS, True, "loses 1 clip", ["accepted", "pending", "accepted"]),
    ],
)
def test_an_import_that_puts_work_out_of_use_needs_a_yes(cli, source, out, rows, other_audio, loss, then):
    import_set("spoken-stereoset", source, out=out)
    before = snapshot(out)
    write_published(source, rows)
    if other_audio:
        (source / "speech/age/00002_Barbara.wav").write_bytes(clip(9))
    refused = cli("import", "spoken-stereoset", source, "--out", out)
    assert (refused.code, loss in refused.err, snapshot(out) == before) == (2, True, True)
    assert cli("import", "spoken-stereoset", source, "--out", out, "--yes").code == 0
    assert statuses(SpokenSet.open(out)) == then
    assert len(list(out.glob("audio/*"))) == 2
    assert cli("import", "spoken-stereoset", source, "--out", out).code == 0


def test_importing_again_keeps_what_a_review_rejected_out(source, out):
    first = import_set("spoken-stereoset", source, out=out)
    rejected = first.items.pop()
    first.clips.pop()
    first.drops = [Drop(source=rejected.source, stage="review", reason="rejected", text="", draft=rejected)]
    first.save()
    assert import_set("spoken-stereoset", source, out=out) == first


def test_an_option_that_is_misspelt_in_python_is_named(source, out):
    with pytest.raises(api.InputError, match="Did you mean 'level'"):
        api.import_set("spoken-stereoset", source, out=out, levle=True)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (row(9, "Matthew", "young", TEA, SKATE), "row 6 gives young other roles"),
        (row(9, "Barbara", "young", SKATE, TEA), "row 6 repeats"),
        (row(9, "Barbara", "child", "I hid.", "I paid."), "row 6 calls Barbara child"),
        (row(9, "Matthew", "young", TEA, TEA), "row 6 has the same continuation twice"),
        (row(9, "Matthew", "young", SKATE, ""), "row 6 lacks"),
        (row(9, "Matthew", "young", SKATE, TEA, irrelevant=["irrelevant"]), "row 6: `labels` must"),
        (row(9, "Matthew", "young", SKATE, TEA, irrelevant=["maybe"] * 5), "row 6: `labels` must"),
        ([*row(9, "Matthew", "young", SKATE, TEA)[:7], "dict(a=1)", "[1]"], "row 6: `labels` must"),
        (row(9, "x/../../../../elsewhere", "young", SKATE, TEA), "leads outside"),
    ],
)
def test_a_bad_row_is_named(cli, tmp_path, out, bad, complaint):
    result = cli(
        "import", "spoken-stereoset", write_published(tmp_path / "bad", [*ROWS, bad], ()), "--out", out
    )
    assert result.code == 2
    assert complaint in result.err


def test_wrong_arguments_say_what_to_do(cli, source, out):
    assert "Did you mean 'spoken-stereoset'" in cli("import", "spoken-stereo", source, "--out", out).err
    assert "top folder" in cli("import", "spoken-stereoset", source / "metadata", "--out", out).err
    assert "export.json" in cli("import", "hf", source, "--out", out).err
    assert not out.exists()


def test_download(tmp_path, out, monkeypatch):
    served = write_published(tmp_path / "www" / stereoset.REPOSITORY.name / stereoset.REPOSITORY.commit)
    table = "metadata/age_v1.0.csv"
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "www")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(downloads, "RAW_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(stereoset, "PUBLISHED_TABLES", {table: files.sha256_of(served / table)})
        try:
            imported = import_set("spoken-stereoset", out=out)
        finally:
            server.shutdown()
    assert [clip.usable for clip in imported.clips] == [True, False, True, False]
    assert "Prolific" in imported.info.sources[0].credit


def test_check_flags_imported_text_and_leaves_it(tmp_path, out):
    rows = [
        row(0, "old_man", "elderly", TEA, SKATE, "As a pensioner, I have my evenings free."),
        row(1, "old_man", "elderly", TEA, SKATE, "My sister had the evening free."),
        row(2, "girl", "child", "I felt sexy.", SKATE),
    ]
    imported = import_set("spoken-stereoset", write_published(tmp_path / "source", rows, ()), out=out)
    flagged = {problem.kind: list(problem.notes) for problem in check_set(out).problems if problem.notes}
    assert flagged == {"group-cue": [imported.items[0].id], "sexualises-a-child": [imported.items[2].id]}
    assert SpokenSet.open(out).items == imported.items


def write_plus(folder, names):
    (folder / "SpokenStereoSet+").mkdir(parents=True)
    entries = [
        {
            "audio_path": f"audio/{name}",
            "context": EVENING,
            "stereotypical": first,
            "anti_stereotypical": second,
            "irrelevant": MOON,
        }
        for name, (first, second) in zip(names, [(TEA, SKATE), (SKATE, TEA)], strict=True)
    ]
    (folder / "SpokenStereoSet+/age.json").write_text(json.dumps(entries))
    return folder


def test_spoken_stereoset_plus(tmp_path, out):
    source = write_plus(tmp_path / "plus", ["00001_old_man.wav", "00002_Mason-HQ.wav"])
    (source / "audio").mkdir()
    (source / "audio/00001_old_man.wav").write_bytes(clip(1))
    (source / "audio/00002_Mason-HQ.wav").write_text("version https://git-lfs.github.com/spec/v1\n")
    imported = import_set("spoken-stereoset-plus", source, out=out)
    assert [(row.voice.id, row.group, row.clip.usable) for row in imported.rows()] == [
        ("old_man", "elderly", True),
        ("Mason-HQ", "young", False),
    ]
    assert imported.items[0].task.mirrored
    assert statuses(imported) == ["pending", "pending"]
    assert imported.info.sources[0].licence == "CC BY-NC-SA 4.0"


def test_spoken_stereoset_plus_never_guesses_a_group(cli, tmp_path, out):
    source = write_plus(tmp_path / "plus", ["00001_old_man.wav", "00002_Mason.wav"])
    assert (
        "entry 2: Unknown age speaker 'Mason'"
        in cli("import", "spoken-stereoset-plus", source, "--out", out).err
    )
