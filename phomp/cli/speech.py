"""Commands about speech."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.core.errors import PhompError
from phomp.core.paths import existing_file, refuse_to_overwrite
from phomp.speech.options import DEFAULT_MODEL, Engine, Precision, Weights

if TYPE_CHECKING:
    from phomp.speech.lineup import Transcript

commands = typer.Typer()

Model = Annotated[
    str | None,
    typer.Option(help=f"A CTC model: a Hub name or a folder. [default: {DEFAULT_MODEL}]"),
]
Language = Annotated[
    str | None, typer.Option(help="For MMS, a code such as lug. For other models, en if English.")
]
Text = Annotated[Path | None, typer.Option(help="Sentences to build the n-grams from.")]
WordList = Annotated[
    str | None, typer.Option(help="Back the text with wordfreq's list for this language.")
]
ReadyMade = Annotated[Path | None, typer.Option(help="An ARPA or KenLM file: adds 'custom'.")]
Width = Annotated[int | None, typer.Option(help=f"[default: {Weights.beam_width}]")]
Alpha = Annotated[
    float | None, typer.Option(help=f"A word n-gram's weight. [default: {Weights.alpha}]")
]
Beta = Annotated[
    float | None, typer.Option(help=f"A bonus for each word. [default: {Weights.beta}]")
]
OpenAlpha = Annotated[
    float | None, typer.Option(help=f"The α of open-vocab. [default: {Weights.open_alpha}]")
]
OpenBeta = Annotated[
    float | None, typer.Option(help=f"The β of open-vocab. [default: {Weights.open_beta}]")
]
Search = Annotated[Engine, typer.Option(help="The compiled search, or the paper's.")]
Arithmetic = Annotated[Precision, typer.Option(help="auto is bfloat16 where that is faster.")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@commands.command()
def transcribe(
    audio: Annotated[list[str], typer.Argument(help="Recordings, in any common format.")],
    model: Model = None,
    language: Language = None,
    text: Text = None,
    word_list: WordList = None,
    lm: ReadyMade = None,
    settings: Annotated[
        Path | None, typer.Option(help="From evaluate --tune. Other options override it.")
    ] = None,
    beam_width: Width = None,
    alpha: Alpha = None,
    beta: Beta = None,
    open_alpha: OpenAlpha = None,
    open_beta: OpenBeta = None,
    engine: Search = "numba",
    precision: Arithmetic = "auto",
    n_best: Annotated[int, typer.Option(min=1, max=1000, help="List so many texts.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON a file.")] = False,
    out: Annotated[Path | None, out_option("A folder for files with word times.")] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", help="txt, json, srt, vtt, textgrid or eaf; all by default."),
    ] = None,
    decoder: Annotated[
        str | None, typer.Option(help="Whose text and subtitles to save. [default: open-vocab]")
    ] = None,
) -> None:
    """Transcribe recordings with every decoder."""
    from phomp.speech.export import FORMATS, checked_formats, save_transcripts
    from phomp.speech.settings import Settings

    for path in audio:
        existing_file(path)
    if not out and (formats or decoder):
        raise PhompError("--format and --decoder are for saved files. Give a folder with --out.")
    kinds = checked_formats(",".join(formats or FORMATS).split(","))
    saved = Settings.load(settings) if settings else None
    options = given(model=model, language=language, text=text, word_list=word_list, lm=lm)
    options |= given(beam_width=beam_width, alpha=alpha, beta=beta)
    options |= given(open_alpha=open_alpha, open_beta=open_beta, engine=engine, precision=precision)
    failed = False
    with showing_progress() as progress:
        from phomp.speech.transcribe import Transcriber

        transcriber = Transcriber(**(saved.arguments if saved else {}) | options, progress=progress)
        listener, lineup, unsaid = transcriber.listener, transcriber.lineup, [transcriber.note]
        chosen = lineup.choose(decoder or (saved.recommended if saved else None))
        for path in audio:
            try:
                emissions = listener.listen(listener.open(path, progress=progress), progress)
                transcripts = lineup.decode(emissions, progress, n_best)
            except PhompError as error:  # one bad recording should not cost the rest
                note(str(error))
                failed = True
                continue
            if unsaid:
                note(unsaid.pop())
            print((_json if as_json else _plain)(path, transcripts, n_best > 1), flush=True)
            if out:
                words = {name: each.words for name, each in transcripts.items()}
                paths = save_transcripts(
                    words, Path(path), emissions.duration_s, out, kinds, chosen, progress
                )
                note(f"Wrote {', '.join(map(str, paths))}. Text and subtitles are {chosen}'s.")
    if failed:
        raise typer.Exit(2)


def _json(path: str, transcripts: dict[str, "Transcript"], lists: bool) -> str:
    line: dict[str, Any] = {
        "path": path,
        "transcripts": {n: t.text for n, t in transcripts.items()},
    }
    if lists:
        keys = ("text", "score", "acoustic_score", "lm_score")
        line["n_best"] = {
            name: [{key: getattr(each, key) for key in keys} for each in transcript.n_best]
            for name, transcript in transcripts.items()
        }
    return json.dumps(line, ensure_ascii=False)


def _plain(path: str, transcripts: dict[str, "Transcript"], lists: bool) -> str:
    lines = [path + "  (total, acoustic and language model scores, in nats)" * lists]
    for name, transcript in transcripts.items():
        for rank, each in enumerate(transcript.n_best):
            scores = f"{each.score:8.2f}{each.acoustic_score:8.2f}{each.lm_score:9.2f}  " * lists
            lines.append(f"  {'' if rank else name:12}{scores}{each.text}")
    return "\n".join(lines)


@commands.command()
def lm(
    text: Annotated[Path, typer.Argument(help="A sentence on each line, used as it is.")],
    out: Annotated[Path, out_option("The ARPA file; add .gz to compress.")],
    order: int = 5,
    unit: Literal["word", "char"] = "word",
) -> None:
    """Estimate a Kneser-Ney n-gram model, as KenLM's lmplz does."""
    from phomp.core.ngram import NgramModel
    from phomp.core.tables import read_sentences

    refuse_to_overwrite([out], [text])
    with showing_progress() as progress:
        progress("Counting", None)
        model = NgramModel.train(read_sentences(text), order, unit)
        progress(f"Writing {out.name}", None)
        model.save(out)
    note(f"Wrote {sum(len(level.keys) for level in model.levels):,} n-grams to {out}.")
