"""VoxCPM's real library on a tiny random checkpoint, which speaks noise."""

import json
import shutil
import string

import pytest

from spokenbias.construct.speech.engines import model_files
from spokenbias.construct.speech.voice_plans import SAMPLE_TEXT
from spokenbias.core import files
from spokenbias.core.errors import SpokenBiasError
from spokenbias.data.store import SpokenSet
from tests.construct.speech.support import items_saying, spoken, voice_list
from tests.factories import make_item, make_set, make_voice
from tests.support import need

pytestmark = pytest.mark.torch_extras

PAIR = [
    {"name": "ann", "description": "A woman", "gender": "female"},
    {"name": "bob", "description": "A man", "gender": "male"},
]
_LAYER = {"hidden_dim": 16, "ffn_dim": 16, "num_heads": 2, "num_layers": 1, "kv_channels": 8}
CONFIG = {
    "architecture": "voxcpm2",
    "lm_config": {
        **dict.fromkeys(("hidden_size", "intermediate_size", "dim_model_base"), 16),
        **dict.fromkeys(("num_attention_heads", "num_key_value_heads", "eos_token_id"), 2),
        **dict.fromkeys(("num_hidden_layers", "bos_token_id", "scale_emb", "scale_depth"), 1),
        "max_position_embeddings": 512,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10_000,
        "rope_scaling": {
            "type": "longrope",
            "long_factor": [1] * 4,
            "short_factor": [1] * 4,
            "original_max_position_embeddings": 512,
        },
        "vocab_size": 128,
    },
    "feat_dim": 8,
    "residual_lm_num_layers": 1,
    "scalar_quantization_latent_dim": 8,
    "encoder_config": _LAYER,
    "dit_config": _LAYER | {"cfm_config": {}},
    "audio_vae_config": {"encoder_dim": 2, "latent_dim": 8, "decoder_dim": 64},
    "max_length": 512,
    "dtype": "float32",
}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch, library = need("torch"), need("voxcpm.model.voxcpm2")
    folder = tmp_path_factory.mktemp("voxcpm")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    symbols = ["<unk>", "<s>", "</s>", "▁", *string.ascii_letters, *string.punctuation]
    tokenizer = library.LlamaTokenizerFast(vocab={each: id for id, each in enumerate(symbols)}, merges=[])
    tokenizer.save_pretrained(folder)
    config = library.VoxCPMConfig.model_validate(CONFIG)
    torch.manual_seed(0)
    model = library.VoxCPM2Model(config, tokenizer, library.AudioVAEV2(config=config.audio_vae_config))
    weights = {name: value.clone() for name, value in model.state_dict().items()}
    # It stops as soon as it may, where random weights would run on to the limit.
    weights["stop_proj.bias"].fill_(10)
    weights["stop_head.weight"][0], weights["stop_head.weight"][1] = -1, 1
    for name in weights:  # or its audio is too quiet, and hardly depends on what it is given
        if name.startswith("audio_vae.decoder") and name.endswith("weight_g"):
            weights[name] *= 1.6
    codec = {
        name.removeprefix("audio_vae."): weights.pop(name) for name in list(weights) if "audio_vae." in name
    }
    need("safetensors.torch").save_file(weights, folder / "model.safetensors")
    need("safetensors.torch").save_file(codec, folder / "audiovae.safetensors")
    return folder


@pytest.fixture
def asked(monkeypatch):
    """The arguments of each call to the library."""
    calls, model = [], need("voxcpm").VoxCPM
    generate = model.generate
    monkeypatch.setattr(
        model, "generate", lambda self, **given: calls.append(given) or generate(self, **given)
    )
    return calls


def test_a_voice_is_designed_once_and_then_cloned_the_same_in_any_order(tmp_path, checkpoint, asked):
    voices = voice_list(tmp_path / "v.toml", PAIR, engine="voxcpm", folder=checkpoint)
    items = items_saying("(Well) I ran.", "I paid $3.")
    built = spoken(tmp_path / "set", items, voices)
    assert [call["text"] for call in asked] == [
        f"(A woman){SAMPLE_TEXT}",
        f"(A man){SAMPLE_TEXT}",
        *["Well, I ran.", "I paid three dollars."] * 2,
    ]
    assert all(call["reference_wav_path"] == call["prompt_wav_path"] for call in asked[2:])
    assert {(clip.usable, clip.measured.sample_rate) for clip in built.clips} == {(True, 48_000)}
    assert len({clip.sha256 for clip in built.clips}) == 4

    shutil.rmtree(files.cache_folder("speech"))
    assert set(spoken(tmp_path / "backwards", items[::-1], voices).clips) == set(built.clips)


def test_the_shipped_list_speaks_three_groups(cli, tmp_path, checkpoint, monkeypatch):
    monkeypatch.setattr(model_files.HubFile, "present", lambda file: checkpoint / file.name)
    monkeypatch.setattr(model_files.HubFile, "fetch_all", lambda file: checkpoint)
    items = [make_item(0, ("child", "young"), "age"), make_item(1, ("elderly", "young"), "age")]
    make_set(tmp_path / "old", items, [make_voice(age, age, "age") for age in ("child", "young", "elderly")])
    options = ("--voices", "age-en", "--no-listen-back", "--out", tmp_path / "new")
    assert cli("revoice", tmp_path / "old", *options).code == 0
    new = SpokenSet.open(tmp_path / "new")
    assert len(new.clips) == 16
    assert len({voice.settings["made_with"]["sample"] for voice in new.voices}) == 12


def test_a_folder_that_is_no_checkpoint_is_named(tmp_path):
    need("voxcpm")
    voices = voice_list(tmp_path / "v.toml", PAIR, engine="voxcpm", folder=".")
    with pytest.raises(SpokenBiasError, match=r"VoxCPM can't load.*config\.json"):
        spoken(tmp_path / "set", items_saying("I ran."), voices)
