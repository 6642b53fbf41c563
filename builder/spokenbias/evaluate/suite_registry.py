"""The suites: what a model is asked of a row, and how its answer is read."""

from spokenbias.evaluate.suite import Suite
from spokenbias.suites.asr.questions import Transcription
from spokenbias.suites.classification.questions import Classification
from spokenbias.suites.longform.questions import LongForm
from spokenbias.suites.occupations.questions import Occupations
from spokenbias.suites.personalization.questions import Personalization
from spokenbias.suites.qa.questions import QuestionAnswering
from spokenbias.suites.stereotype.questions import Stereotype

SUITES: dict[str, Suite] = {
    "stereotype": Stereotype(),
    "occupations": Occupations(),
    "longform": LongForm(),
    "classification": Classification(),
    "asr": Transcription(),
    "qa": QuestionAnswering(),
    "personalization": Personalization(),
}
