import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from spokenbias.construct.speech.engines.onnx import open_session
from tests.support import need

onnx = need("onnx")
need("numba")
split = need("spokenbias.construct.speech.engines.vocoder.session").split

CHANNELS = 32
LENGTHS = (1, 7, 8, 9, 191, 192, 193, 1000)
LEAKY = "a = LeakyRelu<alpha = 0.1>(x)"
SNAKE = """
    axes = Constant<value = int64[1] {2}>()
    epsilon = Constant<value = float {0.00001}>()
    power = Constant<value = float {2}>()
    mean = ReduceMean(x, axes)
    centred = Sub(x, mean)
    squares = Mul(centred, centred)
    variance = ReduceMean(squares, axes)
    padded = Add(variance, epsilon)
    spread = Sqrt(padded)
    normal = Div(centred, spread)
    scaled = Mul(gain, normal)
    styled = Add(scaled, shift)
    angle = Mul(rate, styled)
    sine = Sin(angle)
    square = Pow(sine, power)
    wave = Mul(depth, square)
    a = Add(styled, wave)
"""

session = partial(open_session, extra="piper", threads=1)


def convolution(kernel, dilation=1, operator="Conv", stride=1, pads=None):
    pads = pads or [(kernel - 1) * dilation // 2] * 2
    settings = f"dilations = [{dilation}], group = 1, kernel_shape = [{kernel}], pads = {pads}"
    return f"b = {operator}<{settings}, strides = [{stride}]>(a, weights, bias)"


def vocoder(folder, kernel, *lines, last="conv_post"):
    """The lines make `b` from `x`, or `c` from both. A last convolution makes one channel of that."""
    body = "\n".join(lines)
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 20]>
        vocoder (float[1, {CHANNELS}, T] x) => (float[1, 1, U] y) {{
            {body}
            d = LeakyRelu({"c" if lines[-1].startswith("c =") else "b"})
            e = Conv<dilations = [1], group = 1, kernel_shape = [7], pads = [3, 3], strides = [1]>(d, {last})
            y = Neg(e)
        }}""")
    shapes = {"weights": (CHANNELS, CHANNELS, kernel), "bias": (CHANNELS,), last: (1, CHANNELS, 7)}
    shapes |= dict.fromkeys(("gain", "shift", "rate", "depth"), (1, CHANNELS, 1))
    random = np.random.default_rng(0)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(random.normal(size=shape).astype(np.float32), name)
        for name, shape in shapes.items()
        if name in body or name == last
    )
    onnx.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def outputs(model, lengths=LENGTHS):
    signals = (np.random.default_rng(size).normal(1, 2, (1, CHANNELS, size)) for size in lengths)
    return np.concatenate([model.run(None, {"x": x.astype(np.float32)})[0] for x in signals], axis=2)


def error(path):
    expected = outputs(session(path))
    return np.abs(outputs(split(path, session, 1)) - expected).max() / np.abs(expected).max()


def left_to_the_runtime(path):
    """The operators of the part before ours."""
    parts = []
    split(path, lambda part: parts.append(part) or session(part), 1)
    return {node.op_type for node in onnx.load_from_string(parts[0]).graph.node}


RECOGNISED = [
    (3, LEAKY, convolution(3)),
    (5, LEAKY, convolution(5, 6), "c = Add(b, x)"),
    (7, LEAKY, convolution(7, 12), "c = Add(x, b)"),
    (11, SNAKE, convolution(11, 5), "c = Add(b, x)"),
    (3, LEAKY, convolution(3), "c = Add(b, shift)"),
    (4, LEAKY, convolution(4, operator="ConvTranspose", stride=2, pads=[1, 1])),
    (20, LEAKY, convolution(20, operator="ConvTranspose", stride=10, pads=[5, 5]), "c = Add(b, shift)"),
]
UNKNOWN = [
    (9, LEAKY, convolution(9)),
    (7, LEAKY, convolution(7, pads=[6, 0])),
    (3, LEAKY, convolution(3, stride=2)),
    (3, "a = Tanh(x)", convolution(3)),
    (3, SNAKE.replace("float {2}", "float {4}"), convolution(3)),
    (3, SNAKE.replace("int64[1] {2}", "int64[1] {1}"), convolution(3)),
    (5, LEAKY, convolution(5, operator="ConvTranspose", stride=2, pads=[1, 1])),
]


@pytest.mark.parametrize("layer", RECOGNISED + UNKNOWN)
def test_it_equals_the_runtime_at_any_length(tmp_path, layer):
    assert error(vocoder(tmp_path, *layer)) < 1e-3


@pytest.mark.parametrize("layer", RECOGNISED)
def test_a_known_layer_is_ours(tmp_path, layer):
    assert left_to_the_runtime(vocoder(tmp_path, *layer)) <= {"Constant"}


@pytest.mark.parametrize("layer", UNKNOWN)
def test_any_other_layer_stays_with_the_runtime(tmp_path, layer):
    assert left_to_the_runtime(vocoder(tmp_path, *layer)) & {"Conv", "ConvTranspose"}


def test_another_kind_of_model_is_not_split(tmp_path):
    assert split(vocoder(tmp_path, 3, LEAKY, convolution(3), last="durations"), session, 1) is None


def test_the_number_of_threads_changes_no_sample(tmp_path):
    path = vocoder(tmp_path, 11, SNAKE, convolution(11, 3))
    assert np.array_equal(outputs(split(path, session, 3)), outputs(split(path, session, 1)))


def in_a_new_process(script, *arguments, **settings):
    """Numba reads its settings once, when it is loaded."""
    command, root = [sys.executable, "-c", script, *arguments], Path(__file__).parents[3]
    return subprocess.run(command, cwd=root, env=os.environ | settings, capture_output=True, text=True)


WITHOUT_AVX_512 = """
import sys
from spokenbias.construct.speech.engines.vocoder.loops import COLUMNS
from tests.construct.speech.test_vocoder import np, outputs, session, split
assert COLUMNS == 16
np.save(sys.argv[2], outputs(split(sys.argv[1], session, 1)))
"""


def test_the_width_of_the_registers_changes_no_sample(tmp_path):
    path, narrow = vocoder(tmp_path, 11, SNAKE, convolution(11, 3)), tmp_path / "narrow.npy"
    features = need("numba.core.codegen").get_host_cpu_features().replace("+avx512", "-avx512")
    in_a_new_process(WITHOUT_AVX_512, path, narrow, NUMBA_CPU_FEATURES=features).check_returncode()
    assert np.array_equal(np.load(narrow), outputs(split(path, session, 1)))


@pytest.mark.parametrize("kept", [0, 100])
def test_a_cut_off_cache_of_the_loops_is_named(tmp_path, kept):
    def speak():
        script = "import sys, tests.construct.speech.test_vocoder as t; t.error(sys.argv[1])"
        path = vocoder(tmp_path, 3, LEAKY, convolution(3))
        return in_a_new_process(script, path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    assert speak().returncode == 0
    [compiled] = (tmp_path / "cache").glob("*/loops.convolve*.nbc")
    os.truncate(compiled, kept)
    assert f"Numba's cache is damaged. Delete {compiled.parent}," in speak().stderr


def piper_with_two_speakers(path):
    """Piper's own class in its medium shape, with random weights. No published one is at hand."""
    torch = need("torch")
    torch.manual_seed(0)
    model = need("piper.train.vits.models").SynthesizerTrn(
        **{"n_vocab": 20, "spec_channels": 8, "segment_size": 8, "n_speakers": 2, "gin_channels": 16},
        **{"inter_channels": 32, "hidden_channels": 32, "filter_channels": 32, "n_heads": 2, "n_layers": 1},
        **{"kernel_size": 3, "p_dropout": 0, "resblock": "2", "resblock_kernel_sizes": (3, 5, 7)},
        resblock_dilation_sizes=((1, 2), (2, 6), (3, 12)),
        upsample_rates=(8, 8, 4),
        upsample_initial_channel=256,
        upsample_kernel_sizes=(16, 16, 8),
    )
    model.dec.remove_weight_norm()
    model.forward = lambda text, length, sid: model.infer(text, length, sid, 0, 1, 0)[0].unsqueeze(1)
    example = (torch.arange(20)[None], torch.tensor([20]), torch.tensor([0]))
    names = ["input", "input_lengths", "sid"]
    torch.onnx.export(model.eval(), example, path, input_names=names, opset_version=15, dynamo=False)
    return path


@pytest.mark.filterwarnings("ignore")
def test_a_piper_model_with_several_speakers_equals_the_runtime(tmp_path):
    path = piper_with_two_speakers(tmp_path / "m.onnx")
    line = {"input": np.arange(20)[None], "input_lengths": np.array([20]), "sid": np.array([1])}
    [expected], [found] = session(path).run(None, line), split(path, session, 1).run(None, line)
    assert np.abs(found - expected).max() < np.abs(expected).max() / 1000
