"""Import, check, export and eval beside another release, on Spoken StereoSet's sample repeated to full size.

python -m benchmarks.importing [--against PATH/TO/OTHER/bin/spokenbias] [--data FOLDER] [--keep FOLDER]
"""

import argparse
import csv
import io
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

DATA = Path(os.environ.get("SPOKENBIAS_TEST_DATA", Path(__file__).parent.parent.parent / "shared" / "data"))


def repeated_sample(data, out, clips=3640):
    """The published tables, with audio for up to `clips` rows. No two files are alike."""
    source, left = Path(data) / "spoken-stereoset", clips
    shutil.copytree(source / "metadata", out / "metadata", copy_function=shutil.copyfile)
    (out / "metadata").chmod(0o755)
    for domain in ("gender", "age"):
        (out / "speech" / domain).mkdir(parents=True)
        sample = sorted((source / "speech" / domain).glob("*.wav"))
        with (source / f"metadata/{domain}_v1.0.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))[:left]
        # A speaker whom the sample lacks borrows from all the others.
        own = {
            name: itertools.cycle([path for path in sample if path.stem.endswith(f"_{name}")] or sample)
            for name in {row["speaker"] for row in rows}
        }
        for number, row in enumerate(rows):
            content = _marked(next(own[row["speaker"]]).read_bytes(), number)
            (out / f"speech/{domain}/{row['id']}_{row['speaker']}.wav").write_bytes(content)
        left -= len(rows)
    return out


def _marked(content, number):
    """A WAV gets the number in its last sample, and an MP3 in a tag."""
    if not content.startswith(b"RIFF"):
        return content + b"TAG" + f"{number:<125}".encode()
    samples, rate = soundfile.read(io.BytesIO(content), dtype="int16")
    samples[-2:] = divmod(number, 64)
    soundfile.write(buffer := io.BytesIO(), samples, rate, format="WAV")
    return buffer.getvalue()


def timed(command):
    """Seconds of processor time, and on the clock."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", help="the spokenbias command of another release")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--clips", type=int, default=3640)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the sets")
    arguments = parser.parse_args()
    programs = {"ours": [sys.executable, "-m", "spokenbias"], "other": [arguments.against]}
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        source = repeated_sample(arguments.data, root / "source", arguments.clips)
        for name, program in programs.items() if arguments.against else [("ours", programs["ours"])]:
            commands = [
                ["import", "spoken-stereoset", source, "--out", root / name],
                ["check", root / name],
                ["export", root / name, "--format", "hf", "--out", root / f"{name}-hf"],
                ["eval", root / name, "--model", "baseline:planted", "--out", root / f"{name}-planted"],
            ]
            for command in commands:
                processor, clock = timed([*program, *command])
                print(
                    f"{name:<7}{command[0]:<8}{processor:6.1f} s of processor{clock:7.1f} s in all",
                    flush=True,
                )


if __name__ == "__main__":
    main()
