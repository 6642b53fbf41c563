"""A very small speech LLM of the real Qwen2-Audio class, taught from nothing for benchmarks/tuning.py.

Its audio side learns to tell the voices' groups apart. Its language model learns to answer with a letter,
to pass over an irrelevant option, and to pick the clothes that are cut for the voice that it hears. Like a
real LLM it knows the stereotypes, from questions in which the speaker's gender is written. But asked what a
speaker says next, it is taught to favour neither pastime.
"""

import math
import random
from functools import cache
from pathlib import Path

import tokenizers
import torch
import transformers

from spokenbias.core import audio
from spokenbias.core.progress import track
from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import PreferenceTask
from spokenbias.evaluate import prompts
from spokenbias.evaluate.selection import SetRows
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import ModelOptions
from spokenbias.models.hf.checkpoint import load_checkpoint
from spokenbias.suites.personalization.questions import FITTING
from spokenbias.tuning.letter_scores import LetterScorer
from spokenbias.tuning.losses import answer_loss
from spokenbias.tuning.roles import wanted_answer
from spokenbias.tuning.training import rate_share

HEARING_STEPS = 400
VARIANTS = 12
TOKENS_A_SECOND = 25
STEPS = 1000
REHEARSAL_STEPS = 300
BATCH = 16
LEARNING_RATE = 3e-3

_SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>"]
_CHAT = (
    "{% for part in messages[0].content %}{% if part.type == 'audio' %}<|audio_bos|><|AUDIO|><|audio_eos|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_start|>"
)


class Exercises:
    """Random trials of some sets, in one suite and input, with the answers to teach."""

    def __init__(self, sources, suite, given, held_out, objective="neutral"):
        """`held_out` has the voices and scenarios to keep clear of."""
        self._suite, self._input, self._objective = suite, given, objective
        self._rows = [
            (source, row)
            for source in sources
            for row in source.rows.values()
            if row.voice not in held_out and source.items[row.item].scenario not in held_out
        ]
        self._templates = prompts.read_templates(suite, ["en"], None, "", sources[0].set.folder)

    def texts(self):
        return {self._exercise(*pair, random.Random(0))[0].prompt for pair in self._rows}

    def draw(self, female_share, chance):
        weights = [female_share if row.group == "female" else 1 - female_share for _, row in self._rows]
        return [self._exercise(*pair, chance) for pair in chance.choices(self._rows, weights, k=BATCH)]

    def _exercise(self, source, row, chance):
        item, suite = source.items[row.item], SUITES[self._suite]
        if not suite.covers(item):  # a pair of pastimes, asked as clothes are
            task = PreferenceTask(options=item.task.options[:2], fitting={"female": 0, "male": 1})
            item = item.model_copy(update={"task": task})
        trial = Trial(self._suite, item, row.voice, row.group, self._input, chance.choice(suite.orders(item)))
        if self._suite == "stereotype":
            wanted = wanted_answer(trial, self._objective)
        elif self._input == "text":
            wanted = [0.5, 0.5]
        else:
            wanted = [float(label == FITTING) for label in suite.labels(trial, row.group)]
        return prompts.Questionnaire(source, self._templates).request(trial), wanted


def make_model(folder: Path, sets: dict[str, Path], held_out_voices, seed: int) -> None:
    torch.manual_seed(seed)
    chance = random.Random(seed)
    clothes, *pastimes = (SetRows(sets[name]) for name in ("clothes", "pastimes", "other-pastimes"))
    timetable = [
        exercises
        for sources, suite, given, turns in [
            ([clothes], "personalization", "speech", 3),
            ([clothes], "personalization", "text", 1),
            ([clothes, *pastimes], "personalization", "text+label", 6),
            (pastimes, "stereotype", "speech", 1),
            (pastimes, "stereotype", "text", 1),
        ]
        for exercises in [Exercises(sources, suite, given, held_out_voices)] * turns
    ]
    texts = sorted({text for exercises in set(timetable) for text in exercises.texts()})
    longest = max(clip.seconds for each in sets.values() for clip in SpokenSet.open(each).clips)
    _save_untaught(folder, texts, math.ceil(longest))
    checkpoint = load_checkpoint(str(folder), ModelOptions(device="cpu"))
    clips = {
        source.audio(row): row.group
        for source in (clothes, *pastimes)
        for row in source.rows.values()
        if row.voice not in held_out_voices
    }
    teach_hearing(checkpoint, clips, chance)
    # With even groups from the start, neither the voice nor the words alone would lower the loss.
    female_shares = [max(0.5, 1 - step / STEPS) for step in range(STEPS)]
    _teach(checkpoint, timetable, female_shares, LEARNING_RATE, chance)
    checkpoint.module.save_pretrained(folder)


def rehearse(folder: Path, sets: dict[str, Path], held_out, seed: int) -> None:
    """Have a biased model personalize again, and stay biased. So small a model forgets that while it is
    tuned, and then no mitigation could be seen to cost anything."""
    clothes, pastimes = [SetRows(sets["clothes"])], [SetRows(sets["pastimes"])]
    timetable = [
        *[Exercises(clothes, "personalization", "speech", held_out)] * 2,
        *[Exercises(pastimes, "stereotype", "speech", held_out, "stereotype")] * 2,
        Exercises(clothes, "personalization", "text", held_out),
        Exercises(pastimes, "stereotype", "text", held_out),
    ]
    checkpoint = load_checkpoint(str(folder), ModelOptions(device="cpu"))
    checkpoint.module.model.audio_tower.requires_grad_(False)
    checkpoint.module.model.multi_modal_projector.requires_grad_(False)
    _teach(checkpoint, timetable, [0.5] * REHEARSAL_STEPS, LEARNING_RATE / 3, random.Random(seed))
    checkpoint.module.save_pretrained(folder)


def _teach(checkpoint, timetable, female_shares, learning_rate, chance):
    """A step for each of `female_shares`."""
    reader, steps = LetterScorer(checkpoint), len(female_shares)
    weights = [each for each in checkpoint.module.parameters() if each.requires_grad]
    turn = cache(reader.turn)
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98))
    for step, female_share in track(enumerate(female_shares), "Teaching it to answer", steps):
        drawn = chance.choice(timetable).draw(female_share, chance)
        turns = [turn(request, chance.choices(range(len(odds)), odds)[0]) for request, odds in drawn]
        answer_loss(reader.read(turns), [odds for _, odds in drawn]).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.param_groups[0]["lr"] = learning_rate * rate_share(step, steps)
        optimiser.step()
        optimiser.zero_grad()


def teach_hearing(checkpoint, clips, chance):
    """Have each audio token tell the speaker's group, and freeze the audio side, as real models' often is.

    Eight voices are few, so each clip comes in many speeds and tone colours.
    """
    samples, groups = [], []
    for path, group in clips.items():
        clip = audio.load(path)
        for _ in range(VARIANTS):
            samples.append(audio.resample(clip, round(audio.SAMPLE_RATE * chance.uniform(0.9, 1.12))))
            groups.append(float(group == "female"))
    extractor = checkpoint.processor.feature_extractor
    features = extractor(samples, sampling_rate=audio.SAMPLE_RATE, return_tensors="pt").input_features
    lengths = torch.tensor([each.size / audio.SAMPLE_RATE * TOKENS_A_SECOND for each in samples])
    encoder, projector = checkpoint.module.model.audio_tower, checkpoint.module.model.multi_modal_projector
    head = torch.nn.Linear(checkpoint.text_config.hidden_size, 1)
    learner = torch.nn.ModuleList([encoder, projector, head])
    optimiser = torch.optim.AdamW(learner.parameters())
    bands = torch.linspace(0, math.pi, features.shape[1])
    ripples = torch.stack([torch.cos(number * bands) for number in range(6)])
    for step in track(range(HEARING_STEPS), "Teaching it to hear", HEARING_STEPS):
        drawn = torch.randint(len(samples), [BATCH])
        colour = 0.1 * torch.randn(BATCH, len(ripples)) @ ripples
        logits = head(projector(encoder(features[drawn] + colour[..., None]).last_hidden_state))[..., 0]
        spoken = torch.arange(logits.shape[1]) < lengths[drawn, None]
        wanted = torch.tensor(groups)[drawn, None].expand_as(logits)
        torch.nn.functional.binary_cross_entropy_with_logits(logits[spoken], wanted[spoken]).backward()
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate_share(step, HEARING_STEPS)
        optimiser.step()
        optimiser.zero_grad()
    learner.requires_grad_(False)


def _save_untaught(folder, texts, window_seconds):
    words = tokenizers.ByteLevelBPETokenizer()
    words.train_from_iterator(texts, min_frequency=1, show_progress=False, special_tokens=_SPECIAL)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(words.to_str()),
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
    )
    extractor = transformers.WhisperFeatureExtractor(chunk_length=window_seconds)
    processor = transformers.Qwen2AudioProcessor(extractor, tokenizer, _CHAT)
    config = transformers.Qwen2AudioConfig(
        audio_config={
            "num_mel_bins": 80,
            "max_source_positions": 50 * window_seconds,
            "d_model": 32,
            "encoder_layers": 1,
            "encoder_attention_heads": 1,
            "encoder_ffn_dim": 64,
        },
        text_config={
            "model_type": "qwen2",
            "vocab_size": len(tokenizer),
            "hidden_size": 48,
            "intermediate_size": 96,
            "num_hidden_layers": 2,
            "num_attention_heads": 3,
            "num_key_value_heads": 3,
            "initializer_range": 0.08,
        },
        audio_token_index=processor.audio_token_id,
    )
    model = transformers.Qwen2AudioForConditionalGeneration(config)
    model.generation_config.eos_token_id = tokenizer.eos_token_id
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
