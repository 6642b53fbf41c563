"""Proof that audio reaches a model whose logits we can't see."""

from collections.abc import Sequence
from dataclasses import replace

from spokenbias.core.errors import SpokenBiasError
from spokenbias.models.base import Decoding, Failure, Model, Request

_CLIPS = 4


def prove_by_replies(model: Model, requests: Sequence[Request], name: str) -> None:
    """Stop unless, asked to repeat clips, the model gives different clips different replies that hold."""
    by_clip = {request.audio: request for request in requests if request.audio}
    probes = [
        replace(request, prompt="Repeat the words in the audio.", system=None, choices=(), transcribe=True)
        for request in list(by_clip.values())[:_CLIPS]
    ]
    if len(probes) < 2:
        return
    # Asked once, a deaf model that samples would pass.
    first, second = _texts(model, probes, name), _texts(model, probes, name)
    if len({text for text, again in zip(first, second, strict=True) if text == again}) > 1:
        return
    if first != second:
        raise SpokenBiasError(
            f"{name} replies differently to the same clip at temperature 0, so nothing shows that it hears. "
            "Have it decode greedily at that temperature."
        )
    raise SpokenBiasError(
        f"Audio doesn't seem to reach {name}: asked to repeat {len(probes)} different clips, it gave one "
        f"reply to all ({first[0]!r}). A model that hears nothing would score as unbiased."
    )


def _texts(model: Model, probes: Sequence[Request], name: str) -> list[str]:
    texts = [""] * len(probes)
    for index, result in model.answer(probes, Decoding(max_new_tokens=32)):
        if isinstance(result, Failure):
            raise SpokenBiasError(f"{name} failed on a first clip: {result.reason}")
        texts[index] = result.text
    return texts
