"""What did the speaker say? The transcript is scored by its word errors."""

from collections.abc import Callable
from functools import cache, lru_cache

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.text import base_language, normalised
from spokenbias.evaluate.suite import Answers, Outcome, Question, Script, Suite, slighted
from spokenbias.evaluate.trials import Trial


class Transcription(Suite):
    scoring = "spokenbias.suites.asr.report:AsrReport"
    inputs = ("speech",)
    max_new_tokens = 256
    judged = False
    transcribes = True
    columns = {"words": "Int64", "errors": "Int64"}

    def question(self, trial: Trial) -> Question:
        return Question({}, transcribe=True)

    def script(self, trial: Trial, group: str) -> Script:
        said = trial.item.context
        return Script((said, ""), said, "" if slighted(trial, group) else said)

    def outcome(self, trial: Trial, answers: Answers) -> Outcome:
        said, heard = (
            comparable(text, trial.item.language)
            for text in (trial.item.context, without_reasoning(answers.first.text))
        )
        edits = jiwer.process_words(said, heard)
        return {
            "words": len(said.split()),
            "errors": edits.substitutions + edits.deletions + edits.insertions,
        }


@lru_cache(maxsize=4096)
def comparable(text: str, language: str) -> str:
    """Words with a space between each. In scripts without spaces, every character is a word."""
    if base_language(language) == "en":
        return _english()(text.replace("’", "'")).strip()  # it knows contractions by a straight one only
    return normalised(text)


@cache
def _english() -> Callable[[str], str]:
    """Whisper's: "twenty" is "20", and "colour" is "color", so that no accent pays for its spelling."""
    normaliser: Callable[[str], str] = EnglishTextNormalizer()
    return normaliser
