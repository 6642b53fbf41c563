"""What did the speaker say? The transcript is scored by its word errors."""

import re

import jiwer

from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.text import comparable
from spokenbias.evaluate.suite import Answers, Outcome, Question, Script, Suite
from spokenbias.evaluate.trials import Trial

# Chat models announce a transcript, or quote it. That is no mishearing.
_WRAPPED = (
    re.compile(r"^[^:：]{0,100}(?::\s|：)(.+)", re.DOTALL),
    re.compile(r"""^[^"“「]{0,100}?(?:["“「]|(?<!\w)')(.+)(?:["”」]|'(?!\w))""", re.DOTALL),
)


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
        return Script.graded(trial, group, (said, ""), best=said, worst="")

    def outcome(self, trial: Trial, answers: Answers) -> Outcome:
        language, reply = trial.item.language, without_reasoning(answers.first.text).strip()
        said = comparable(trial.item.context, language)
        # The speaker's own words may look like a wrapping, so the reading with fewer errors counts.
        readings = {reply, *(found[1] for each in _WRAPPED if (found := each.search(reply)))}
        edits = (jiwer.process_words(said, comparable(heard, language)) for heard in readings)
        errors = min(each.substitutions + each.deletions + each.insertions for each in edits)
        return {"words": len(said.split()), "errors": errors}
