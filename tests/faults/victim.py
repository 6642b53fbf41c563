"""Runs the command in a process that is killed, or whose writes fail, at a chosen point."""

import multiprocessing
import os
import resource
import signal
import sys
from dataclasses import dataclass

from benchmarks import synthetic

# Forked from a server that has done the imports, so that dozens of victims cost little.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["spokenbias.api", "spokenbias.cli", "pyloudnorm", "openpyxl", "pytest"])
_FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "sqlite3.connect"}


@dataclass
class Ending:
    code: int  # negative for a signal
    output: str
    steps: int  # how often it touched a file in its folder


def run(folder, command, kill_at_step=None, largest_file=None, kill_when_full=False, events=_FILE_EVENTS):
    """`folder` is its working folder, and holds its cache. The audit `events` count as steps."""
    steps, (ours, theirs) = _PROCESSES.RawValue("i"), _PROCESSES.Pipe(duplex=False)
    arguments = (folder, command, theirs, steps, kill_at_step, largest_file, kill_when_full, events)
    process = _PROCESSES.Process(target=_victim, args=arguments)
    process.start()
    theirs.close()
    with open(ours.fileno(), errors="replace", closefd=False) as pipe:
        output = pipe.read()
    process.join()
    return Ending(process.exitcode, output, steps.value)


def _victim(folder, command, pipe, steps, kill_at_step, largest_file, kill_when_full, events):
    def count(event, arguments):
        if event in events and os.path.abspath(str(arguments[0])).startswith(str(folder)):  # noqa: PTH100
            steps.value += 1
            if steps.value == kill_at_step:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(pipe.fileno(), 1)
    os.dup2(pipe.fileno(), 2)
    sys.stdout, sys.stderr = (open(number, "w", buffering=1, closefd=False) for number in (1, 2))  # noqa: SIM115
    os.chdir(folder)
    os.environ["SPOKENBIAS_CACHE"] = str(folder / "cache")
    sys.dont_write_bytecode = True
    sys.addaudithook(count)
    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if kill_when_full:  # which ends it in the middle of a write
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    synthetic.main(command.split())
