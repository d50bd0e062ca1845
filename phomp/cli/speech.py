"""Commands about speech."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from phomp.cli.console import note, showing_progress
from phomp.core.errors import PhompError
from phomp.core.paths import existing_file, refuse_to_overwrite
from phomp.speech.options import DEFAULT_MODEL, SearchOptions

commands = typer.Typer()


@commands.command()
def transcribe(
    audio: Annotated[list[str], typer.Argument(help="Recordings, in any common format.")],
    model: Annotated[
        str, typer.Option(help="A CTC model: a Hub name or a folder.")
    ] = DEFAULT_MODEL,
    language: Annotated[
        str | None,
        typer.Option(help="For MMS, a code such as lug. For other models, en if English."),
    ] = None,
    text: Annotated[Path | None, typer.Option(help="Sentences to build the n-grams from.")] = None,
    word_list: Annotated[
        str | None, typer.Option(help="Back --text with wordfreq's list for this language.")
    ] = None,
    lm: Annotated[Path | None, typer.Option(help="An ARPA or KenLM file: adds 'custom'.")] = None,
    beam_width: int = SearchOptions.beam_width,
    alpha: Annotated[float, typer.Option(help="The n-gram's weight.")] = SearchOptions.alpha,
    beta: Annotated[float, typer.Option(help="A bonus for each word.")] = SearchOptions.beta,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON a file.")] = False,
) -> None:
    """Transcribe recordings with every decoder."""
    for path in audio:
        existing_file(path)
    failed = False
    with showing_progress() as progress:
        from phomp.speech.transcribe import Transcriber

        transcriber = Transcriber(
            model,
            text,
            lm=lm,
            language=language,
            word_list=word_list,
            beam_width=beam_width,
            alpha=alpha,
            beta=beta,
            progress=progress,
        )
        told = False
        for path in audio:
            try:
                transcripts = transcriber.transcribe(path, progress)
            except PhompError as error:  # one bad recording should not cost the rest
                note(str(error))
                failed = True
                continue
            if not told:
                note(transcriber.note)
                told = True
            texts = {name: each.text for name, each in transcripts.items()}
            if as_json:
                print(
                    json.dumps({"path": path, "transcripts": texts}, ensure_ascii=False), flush=True
                )
            else:
                print(path, *(f"  {name:11}{words}" for name, words in texts.items()), sep="\n")
    if failed:
        raise typer.Exit(2)


@commands.command()
def lm(
    text: Annotated[Path, typer.Argument(help="A sentence on each line, used as it is.")],
    out: Annotated[Path, typer.Option(help="The ARPA file; add .gz to compress.")],
    order: int = 5,
    unit: Literal["word", "char"] = "word",
) -> None:
    """Estimate a Kneser-Ney n-gram model, as KenLM's lmplz does."""
    from phomp.core.ngram import NgramModel
    from phomp.core.tables import read_lines

    refuse_to_overwrite([out], [text])
    model = NgramModel.train(read_lines(text), order, unit)
    model.save(out)
    note(f"Wrote {sum(len(level.keys) for level in model.levels):,} n-grams to {out}.")
