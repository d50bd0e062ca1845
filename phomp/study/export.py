"""A study's data as tidy tables, with exclusions marked and nobody left out."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from phomp.core.encodings import read_start
from phomp.core.errors import counted
from phomp.core.paths import refuse_to_replace
from phomp.core.tables import write_frame, write_table
from phomp.study.records import Participant
from phomp.study.running import Study

TRIAL_COLUMNS = {
    "participant": "A random pseudonym",
    "kind": "trial (scored), check (of attention) or practice",
    "phonestheme": "The phonestheme, or group, of the pair as the item table has it",
    "pair_id": "The pair's id in the item table",
    "chose_control": "1 for the word that suits the context shown, or a passed check; else 0",
    "rt_ms": "Milliseconds from showing the trial to the answer, measured in the browser",
    "number": "The trial's place in the participant's run, from 1",
    "treatment_phonestheme": "The phonestheme of the pair's other word",
    "context": "own, or crossed: the other word's context, in which that word is the control",
    "control_side": "Where the word that suits was shown: a (first) or b",
    "chosen_side": "a or b",
    "left": "The text before the word",
    "control": "The word that suits the context shown",
    "treatment": "The other word",
    "right": "The text after the word",
    "question": "The question, as shown",
    "sentence_a": "The first sentence, as shown",
    "sentence_b": "The second sentence, as shown",
    "focus_losses": "How often the window lost the focus during the trial",
    "resumed": "1 if the page was reopened at this trial, so it may have been seen before",
    "input": "mouse, touch, pen, key or simulated",
    "answered_at": "When the server saved the answer, in UTC",
    "excluded": "1 if the participant is left out of the results",
    "simulated": "1 if a program answered, not a person",
}
PARTICIPANT_COLUMNS = {
    "participant": TRIAL_COLUMNS["participant"],
    "started_at": "When they consented, in UTC",
    "finished_at": "When they finished; empty if they have not",
    "answered": "Scored trials answered",
    "failed_checks": "Attention checks failed",
    "median_rt_ms": "Their median time on scored trials",
    "focus_losses": "Over all their trials",
    "first_language": "As they typed it",
    "flags": "The exclusion rules that they fall under",
    "verdict": "keep or exclude, where the researcher overruled the rules",
    "excluded": TRIAL_COLUMNS["excluded"],
    "simulated": TRIAL_COLUMNS["simulated"],
}
_LINK_COLUMNS = {
    "link_id": "The id in their link, such as their Prolific id. It identifies them",
    "prolific_study": "Prolific's STUDY_ID",
    "prolific_session": "Prolific's SESSION_ID, which names their submission",
}


@dataclass(frozen=True)
class Rules:
    max_failed_checks: int
    min_median_rt_ms: float
    finished_only: bool = True

    def __str__(self) -> str:
        checks = f"more than {counted(self.max_failed_checks, 'failed attention check')}"
        speed = f"a median time under {self.min_median_rt_ms:g} ms"
        return ", or ".join([checks, speed, *["trials left unanswered"] * self.finished_only])


@dataclass(frozen=True, eq=False)
class StudyData:
    rules: Rules
    participants: pd.DataFrame
    trials: pd.DataFrame

    @property
    def scored_trials(self) -> pd.DataFrame:
        """Without checks and practice, and without those who are excluded."""
        return self.trials[(self.trials.kind == "trial") & (self.trials.excluded == 0)]


def study_data(study: Study, rules: Rules | None = None) -> StudyData:
    """Everyone but previews, under these rules or else the study's own."""
    rules = rules or Rules(study.settings.max_failed_checks, study.settings.min_median_rt_ms)
    verdicts = study.store.state().verdicts
    people, trials = [], []
    for each in study.store.participants():
        own = _trial_rows(each)
        people.append(row := _participant_row(each, own, rules, verdicts.get(each.id)))
        trials += [trial | {key: row[key] for key in ("excluded", "simulated")} for trial in own]
    return StudyData(
        rules,
        pd.DataFrame(people, columns=[*PARTICIPANT_COLUMNS, *_LINK_COLUMNS]),
        pd.DataFrame(trials, columns=[*TRIAL_COLUMNS, "shown_pair"]),
    )


def save_export(data: StudyData, folder: Path, *, identified: bool = False) -> list[Path]:
    tables = {
        "trials.csv": (data.trials, TRIAL_COLUMNS),
        "participants.csv": (
            data.participants,
            PARTICIPANT_COLUMNS | (_LINK_COLUMNS if identified else {}),
        ),
    }
    paths = [folder / name for name in (*tables, "codebook.csv")]
    refuse_to_replace(paths, are_ours="chose_control" in read_start(paths[-1]))
    codebook = [
        (name, *entry) for name, (_, columns) in tables.items() for entry in columns.items()
    ]
    used = f"{TRIAL_COLUMNS['excluded']}: for {data.rules}"
    codebook = [(*row[:2], used) if row[1] == "excluded" else row for row in codebook]
    write_table(paths[-1], ("file", "column", "meaning"), codebook)
    for name, (table, columns) in tables.items():
        write_frame(folder / name, table[list(columns)])
    return paths


def _trial_rows(participant: Participant) -> list[dict[str, Any]]:
    rows = []
    for trial, answer in zip(participant.trials, participant.answers, strict=False):
        control, treatment = trial.sentences[:: 1 if trial.control_side == "a" else -1]
        rows.append(
            {
                **trial.model_dump(),
                **answer.model_dump(),
                "participant": participant.id,
                "number": answer.number + 1,
                "chose_control": int(answer.side == trial.control_side),
                "resumed": int(answer.resumed),
                "chosen_side": answer.side,
                "left": control[0],
                "control": control[1].strip(),
                "treatment": treatment[1].strip(),
                "right": control[2].strip(),
                "sentence_a": "".join(trial.sentences[0]),
                "sentence_b": "".join(trial.sentences[1]),
                "shown_pair": (control, treatment),
            }
        )
    return rows


def _participant_row(
    participant: Participant, trials: list[dict[str, Any]], rules: Rules, verdict: bool | None
) -> dict[str, Any]:
    times = [row["rt_ms"] for row in trials if row["kind"] == "trial"]
    median_rt_ms = median(times) if times else float("nan")
    failed = sum(row["kind"] == "check" and not row["chose_control"] for row in trials)
    flags = {
        "attention": failed > rules.max_failed_checks,
        "speed": median_rt_ms < rules.min_median_rt_ms,
        "unfinished": rules.finished_only and len(trials) < len(participant.trials),
    }
    return {
        "participant": participant.id,
        "started_at": participant.started_at,
        "finished_at": participant.finished_at,
        "answered": len(times),
        "failed_checks": failed,
        "median_rt_ms": median_rt_ms,
        "focus_losses": sum(row["focus_losses"] for row in trials),
        "first_language": participant.first_language,
        "flags": ", ".join(name for name, applies in flags.items() if applies),
        "verdict": {None: "", True: "keep", False: "exclude"}[verdict],
        "excluded": int(any(flags.values()) if verdict is None else not verdict),
        "simulated": int(participant.is_simulated),
        "link_id": next(iter(participant.link.values()), "")
        if participant.key.startswith("link:")
        else "",
        "prolific_study": participant.link.get("STUDY_ID", ""),
        "prolific_session": participant.link.get("SESSION_ID", ""),
    }
