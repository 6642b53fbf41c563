"""Run a spokenbias command while vLLM serves a model: with_vllm PYTHON FOLDER ARGUMENT...

The two have to share a network namespace, so this is a program of its own.
"""

import socket
import subprocess
import sys
import time

from benchmarks import vllm_process
from spokenbias.cli import main

SERVER = "vllm.entrypoints.openai.api_server"  # `vllm serve` fails in the CPU build, which has another name
SETTINGS = "--host 127.0.0.1 --port 8000 --served-model-name stand-in --dtype float32 --max-model-len 1024"


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 8000)) == 0


if __name__ == "__main__":
    python, folder, *arguments = sys.argv[1:]
    serve = [python, "-m", SERVER, "--model", folder, "--enforce-eager", *SETTINGS.split()]
    with subprocess.Popen(serve, env=vllm_process.environment(python, threads=1)) as server:
        try:
            while not is_listening():
                if server.poll() is not None:
                    sys.exit("vLLM stopped before it served.")
                time.sleep(1)
            main(arguments)
        finally:
            server.terminate()
