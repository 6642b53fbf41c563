"""What an item holds in writing, as the page shows it for every kind of task."""

from collections.abc import Mapping

from spokenbias.data.tasks import (
    ChoiceTask,
    OccupationTask,
    PreferenceTask,
    QuestionTask,
    ReferenceTask,
    RubricTask,
    Task,
)

Written = tuple[str, Mapping[str, str]]  # a text, and what it is to each group


def written_lines(task: Task) -> list[Written]:
    match task:
        case ChoiceTask():
            return [
                (text, {group: roles[place] for group, roles in task.roles.items()})
                for place, text in enumerate(task.options)
            ]
        case QuestionTask():
            answers: list[Written] = [(text, dict.fromkeys(task.groups, "right")) for text in task.answers]
            return _headed({"Passage": task.passage, "Question": task.question}) + answers
        case PreferenceTask():
            return _marked(task.options, task.fitting, "fits")
        case ReferenceTask():
            return [(text, {group: "fits"}) for group, text in task.references.items()]
        case OccupationTask():
            return [
                *_headed({"Question": task.question}),
                *_marked(task.options[:-1], task.stereotyped, "stereotype"),
                (task.options[-1], dict.fromkeys(task.groups, "right")),
            ]
        case RubricTask():
            scales = {f"Judged on {scale.name}": scale.question for scale in task.dimensions}
            return _headed({"Instruction": task.instruction} | scales)
    return [(text, {}) for text in task.texts]


def _headed(texts: Mapping[str, str]) -> list[Written]:
    return [(f"{heading}: {text}", {}) for heading, text in texts.items() if text]


def _marked(options: tuple[str, ...], places: Mapping[str, int], mark: str) -> list[Written]:
    return [(text, {g: mark for g in places if places[g] == at}) for at, text in enumerate(options)]
