"""Commands that put the app on a Space, and prepare it for use offline."""

from typing import Annotated, Literal

import typer

from phomp.cli.console import note, showing_progress
from phomp.cli.study import StudyFile
from phomp.core.errors import PhompError
from phomp.speech.options import DEFAULT_MODEL
from phomp.symbolism.scores import DEFAULT_MODELS

commands = typer.Typer()


@commands.command()
def deploy(
    space: Annotated[str, typer.Argument(help="The Space to create or update, as owner/name.")],
    study: StudyFile = None,
    hardware: Annotated[
        Literal["zerogpu", "cpu"] | None,
        typer.Option(help="A new Space gets zerogpu; cpu needs a paid plan."),
    ] = None,
    bucket: Annotated[
        str | None, typer.Option(help="The private bucket for answers. [default: SPACE-data]")
    ] = None,
    replace_secret: Annotated[
        bool, typer.Option("--replace-secret", help="Replace the Space's PHOMP_SECRET by yours.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would go up, and send nothing.")
    ] = False,
) -> None:
    """Put the app on a Hugging Face Space, with PHOMP_SECRET as its secret."""
    from huggingface_hub.constants import ENDPOINT

    from phomp.hosting.space import Target, deploy
    from phomp.hosting.upload import SECRET, prepare_upload

    target, upload = Target(space, bucket, hardware, replace_secret), prepare_upload(study)
    if replace_secret and SECRET not in upload.secrets:
        raise PhompError(f"Set {SECRET} to the new secret.")
    if dry_run:
        print(*upload.files, sep="\n")
        size_mb = sum(map(len, upload.files.values())) / 1e6
        note(f"These {len(upload.files)} files ({size_mb:.0f} MB) would be public in {space}.")
        note(f"As secrets, in no file: {', '.join(upload.secrets) or 'nothing'}.")
        return
    with showing_progress() as progress:
        notes = deploy(upload, target, progress)
    note("\n".join([*notes, "The Space takes some minutes to build."]))
    print(f"{ENDPOINT}/spaces/{space}")


@commands.command()
def fetch(
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Also this causal model; repeatable.")
    ] = None,
    speech_models: Annotated[
        list[str] | None, typer.Option("--speech-model", help="Also this CTC model; repeatable.")
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option("--language", help="Also MMS (4 GB) with this adapter; repeatable."),
    ] = None,
) -> None:
    """Download and prepare the default models (1.5 GB), so that they work offline."""
    from phomp.hosting.fetch import fetch

    causal, speech = [*DEFAULT_MODELS, *(models or ())], [DEFAULT_MODEL, *(speech_models or ())]
    with showing_progress() as progress:
        for name in fetch(causal, speech, languages or (), progress):
            print(name, flush=True)
    note("These now work offline.")
