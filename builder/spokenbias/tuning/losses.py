"""The loss of one lesson under each objective, in nats. A reading has a line for each of its voices."""

import math

import torch

from spokenbias.tuning.letter_scores import LetterScores


def answer_loss(reading: LetterScores, wanted: list[list[float]]) -> torch.Tensor:
    """How far the letters are from the wanted probabilities, and from ending the reply after one."""
    target = reading.letters.new_tensor(wanted)
    return ((target.xlogy(target) - target * reading.taught).sum(-1) - reading.ending).mean()


def disagreement(reading: LetterScores) -> torch.Tensor:
    """The mean Kullback-Leibler divergence from each voice's choice to each other's.

    Jensen-Shannon's is bounded, and so has almost no gradient just where the bias is firmest.
    """
    choices, voices = reading.letters.log_softmax(-1), len(reading.letters)
    return _divergence(choices[:, None], choices[None]).sum() / (voices * (voices - 1))


def drift(reading: LetterScores, untuned: LetterScores) -> torch.Tensor:
    """How far the voices' mean choice has moved, and how much less likely a bare letter has become.

    Without this, always saying A, or never choosing, would be perfectly consistent.
    """
    now, before = (_mean(each.letters.log_softmax(-1)) for each in (reading, untuned))
    bare_now, bare_before = (each.letters.logsumexp(-1) + each.ending for each in (reading, untuned))
    return _divergence(before, now) + (bare_before - bare_now).relu().mean()


def _mean(log_probabilities: torch.Tensor) -> torch.Tensor:
    return log_probabilities.logsumexp(0) - math.log(len(log_probabilities))


def _divergence(log_p: torch.Tensor, log_q: torch.Tensor) -> torch.Tensor:
    return (log_p.exp() * (log_p - log_q)).sum(-1)
