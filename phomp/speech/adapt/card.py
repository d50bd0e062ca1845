"""An adapted model's card."""

import json
from pathlib import Path

from phomp.core.checkpoints import Checkpoint
from phomp.speech.adaptation_record import RECORD_FILE, Adaptation

# No language is named: the base model's would make this one pass for English.
_CARD = """\
---
library_name: transformers
pipeline_tag: automatic-speech-recognition
{base_line}---

# A speech recogniser for {record.corpus}

{record.summary}

It was made by `phomp adapt`, with the {record.preset} preset and seed {record.seed}. The encoder is
frozen, and its licence holds for this model too: MMS's, CC BY-NC 4.0, forbids commercial use.
`{record_file}` lists the speakers, the skipped clips, and a hash of each clip that was used.

It writes {style}:

    {letters}

Use it with `phomp transcribe AUDIO --model FOLDER`, or with transformers' `AutoModelForCTC` and
`AutoProcessor`. Measure it on other recordings with `phomp evaluate CORPUS --model FOLDER`.
"""


def save_card(folder: Path, record: Adaptation, base: Checkpoint) -> None:
    card = _CARD.format(
        record=record,
        record_file=RECORD_FILE,
        base_line=f"base_model: {json.dumps(base.name)}\n" if base.revision else "",
        style="case and full stops" if record.paper_cleanup else "lower case without punctuation",
        letters=" ".join(record.alphabet),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
