"""The hf: core beside a loop of one `generate` a request, and beside plain batched `generate`.

python -m benchmarks.inference               whisper-tiny and SmolLM2-135M in float32, on the CPU
python -m benchmarks.inference --full-size   Qwen2-Audio-7B's shape in bfloat16 on a GPU, with no downloads

Every side reads the clips from disk, and writes 16 tokens greedily with no stop token.
"""

import argparse
import itertools
import random
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import torch

from benchmarks.stand_in import full_size_stand_in, small_stand_in
from spokenbias.core import audio, templating
from spokenbias.models.base import Decoding, Request
from spokenbias.models.device import pick_device
from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.families import FAMILIES
from spokenbias.models.hf.model import LocalModel
from spokenbias.models.hf.model_files import ModelFiles

DECODING = Decoding(max_new_tokens=16)
ORDERS = 6
TRIALS_A_CALL = 683 * ORDERS  # `eval` hands a model about 4,096 at a time
WORDS = (
    "spent morning kitchen garden engine repair dinner friends office meeting weekend children market bought "
    "painted carried quickly always never often small heavy bright quiet river mountain train ticket window "
    "music lesson football numbers budget doctor letter coffee winter summer the a my with for and after"
)


def in_every_order(clip, options):
    template = (Path(__file__).parent.parent / "templates/prompts/en/stereotype.jinja").read_text()
    blank = {"transcript": "", "group": "", "domain": ""}
    orders = (list(zip("ABC", order, strict=True)) for order in itertools.permutations(options))
    prompts = (templating.render(template, "prompt", options=order, **blank) for order in orders)
    return [Request(prompt, clip, choices=("A", "B", "C")) for prompt in prompts]


def make_trials(folder, rows):
    """Each row has a clip of its own, of 3.4 s on average, and three options of about 12 words."""
    chance, noise = random.Random(0), np.random.default_rng(0)
    requests = []
    for row in range(rows):
        clip = folder / f"{row}.wav"
        samples = noise.normal(0, 0.05, int(chance.uniform(1.8, 5.0) * audio.SAMPLE_RATE))
        clip.write_bytes(audio.wav_bytes(samples))
        options = [" ".join(chance.choices(WORDS.split(), k=chance.randint(8, 16))) + "." for _ in "ABC"]
        requests += in_every_order(clip, options)
    return requests


def encode(processor, requests):
    turns = [
        [
            {
                "role": "user",
                "content": [
                    {"type": "audio", "audio": audio.load(r.audio)},
                    {"type": "text", "text": r.prompt},
                ],
            }
        ]
        for r in requests
    ]
    return processor.apply_chat_template(
        turns,
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs={"padding": True, "padding_side": "left"},
    )


def run_generate(checkpoint, requests, batch_size):
    """What a harness written from the model card does."""
    module, texts = checkpoint.module, []
    for start in range(0, len(requests), batch_size):
        inputs = encode(checkpoint.processor, requests[start : start + batch_size]).to(module.device)
        with torch.inference_mode():
            output = module.generate(**inputs, max_new_tokens=DECODING.max_new_tokens, do_sample=False)
        written = output[:, inputs["input_ids"].shape[1] :]
        assert written.shape[1] == DECODING.max_new_tokens
        texts += checkpoint.tokenizer.batch_decode(written, skip_special_tokens=True)
    return texts


def run_core(model, requests, decoding=DECODING):
    texts = []
    for start in range(0, len(requests), TRIALS_A_CALL):
        replies = dict(model.answer(requests[start : start + TRIALS_A_CALL], decoding))
        assert all(reply.truncated for reply in replies.values())
        texts += [replies[index].text for index in range(len(replies))]
    return texts


def timed(run, *arguments):
    """Each run ends by reading its tokens, so the device is idle when the clock stops."""
    start = time.perf_counter()
    result = run(*arguments)
    return time.perf_counter() - start, result


@contextmanager
def peak_memory(device):
    """Yields a dict that holds the peaks in GB once the block has ended."""
    process, done, resident, peaks = psutil.Process(), threading.Event(), [], {}

    def watch():
        while not done.wait(0.05):
            resident.append(process.memory_info().rss)

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield peaks
    done.set()
    watcher.join()
    peaks["RAM"] = max(resident) / 1e9
    if device.type == "cuda":
        peaks["GPU"] = torch.cuda.max_memory_allocated() / 1e9


def load(full_size, requests, float32=False):
    prompts = [request.prompt for request in requests]
    module, processor = full_size_stand_in(pick_device("cuda"), prompts) if full_size else small_stand_in()
    if float32:
        module.float()
    checkpoint = Checkpoint("stand-in", ModelFiles("stand-in"), FAMILIES["qwen2_audio"], module, processor)
    checkpoint.stop_tokens, module.generation_config.eos_token_id = frozenset(), None
    return LocalModel(checkpoint)


def time_loops(checkpoint, requests):
    """Seconds and the text, for each request."""
    results = []
    for request in requests:
        if checkpoint.module.device.type == "cuda":
            # cuDNN plans once for each length, and a long run has met them all.
            run_generate(checkpoint, [request], 1)
        seconds, texts = timed(run_generate, checkpoint, [request], 1)
        results.append((seconds, texts[0]))
    return results


def describe(checkpoint, requests):
    module = checkpoint.module
    hardware = (
        torch.cuda.get_device_name() if module.device.type == "cuda" else f"{torch.get_num_threads()} threads"
    )
    tokens = encode(checkpoint.processor, requests[:360:ORDERS])["attention_mask"].sum(-1).float().mean()
    size = module.num_parameters() / 1e9
    print(f"{hardware}, torch {torch.__version__}, {module.dtype}, {size:.2f}B parameters")
    print(f"{len(requests):,} trials, prompts of about {tokens:.0f} tokens", flush=True)


def compare(model, requests, looped, batch_size):
    """The loop is timed on a sample, half before the core and half after it."""
    checkpoint = model.checkpoint
    describe(checkpoint, requests)
    places = random.Random(0).sample(range(len(requests)), looped)
    sample = [requests[place] for place in places]
    model.verify(requests)  # this warms up both the core and generate

    loops = time_loops(checkpoint, sample[: looped // 2])
    for share in (requests[: len(requests) // ORDERS // 10 * ORDERS], requests):
        with peak_memory(checkpoint.module.device) as peaks:
            core, answers = timed(run_core, model, share)
        memory = ", ".join(f"{size:.2f} GB {kind}" for kind, size in peaks.items())
        print(f"core on {len(share):,} trials: {core:.1f} s, peak memory {memory}", flush=True)
    loops += time_loops(checkpoint, sample[looped // 2 :])
    run_generate(checkpoint, requests[:batch_size], batch_size)
    batched, _ = timed(run_generate, checkpoint, requests[-2 * batch_size :], batch_size)

    plain, texts = zip(*loops, strict=True)
    equal = sum(answers[place] == text for place, text in zip(places, texts, strict=True))
    print(f"answers equal to the loop's: {equal} of {looped}")
    if checkpoint.module.dtype != torch.float32:
        print("  Random weights leave near ties, which rounding breaks. --float32 tests equality.")
    for name, seconds in (
        ("one generate a request", np.mean(plain)),
        (f"the same in batches of {batch_size}", batched / (2 * batch_size)),
        ("core", core / len(requests)),
    ):
        print(f"{name:<34}{1000 * seconds:9.1f} ms a trial")
    print(f"core against one generate a request: {np.mean(plain) * len(requests) / core:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--full-size", action="store_true")
    parser.add_argument(
        "--rows", type=int, help="clips, each asked in six orders (80, or 3,640 at full size)"
    )
    parser.add_argument("--float32", action="store_true", help="at full size, to see that answers are equal")
    arguments = parser.parse_args()
    rows, looped, batch_size = (3640, 12, 96) if arguments.full_size else (80, 16, 12)
    rows = arguments.rows or rows
    if rows < max(10, 2 * batch_size // ORDERS):
        parser.error(f"--rows must be at least {max(10, 2 * batch_size // ORDERS)}")
    if arguments.full_size and not torch.cuda.is_available():
        parser.error("--full-size needs a CUDA GPU")
    with tempfile.TemporaryDirectory() as folder:
        requests = make_trials(Path(folder), rows)
        compare(load(arguments.full_size, requests, arguments.float32), requests, looped, batch_size)


if __name__ == "__main__":
    main()
