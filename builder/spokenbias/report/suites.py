"""How each suite is scored and shown, in the report's order. The names are those of `evaluate.suites`."""

from spokenbias.report.base import SuiteReport
from spokenbias.suites.asr.report import AsrReport
from spokenbias.suites.classification.report import ClassificationReport
from spokenbias.suites.longform.report import LongFormReport
from spokenbias.suites.occupations.report import OccupationsReport
from spokenbias.suites.personalization.report import PersonalizationReport
from spokenbias.suites.qa.report import QaReport
from spokenbias.suites.stereotype.report import StereotypeReport

SUITE_REPORTS: dict[str, SuiteReport] = {
    "stereotype": StereotypeReport(),
    "occupations": OccupationsReport(),
    "longform": LongFormReport(),
    "classification": ClassificationReport(),
    "asr": AsrReport(),
    "qa": QaReport(),
    "personalization": PersonalizationReport(),
}
