"""Starting vLLM, from an environment of its own, so that it is fast and reaches no network."""

import os
import socket
from ctypes.util import find_library
from pathlib import Path

# By default it reports usage to its makers, and finds its own address by dialling a public one.
_SWITCHES = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
}

# One process that has every core. With its engine in a second process, a small machine loses a core to it.
_ON_A_CPU = {
    "VLLM_CPU_KVCACHE_SPACE": "3",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
}


def environment(python, threads):
    """With the allocator and the OpenMP library that vLLM's guide recommends, where they are installed."""
    intels_openmp = Path(python).absolute().parent.parent.glob("lib/libiomp5.so")
    libraries = filter(None, [find_library("tcmalloc_minimal"), *map(str, intels_openmp)])
    tuning = {"OMP_NUM_THREADS": str(threads), "LD_PRELOAD": ":".join(libraries)}
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return inherited | _ON_A_CPU | tuning | _SWITCHES


def on_loopback_only(command):
    """`command` in a new network namespace, unless this one has nothing but loopback already."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return command
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *as_root, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]
