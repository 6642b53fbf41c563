"""What did the speaker say? The transcript is scored by its word errors."""

import jiwer

from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.text import comparable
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
