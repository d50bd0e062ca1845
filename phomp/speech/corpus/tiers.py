"""Read the tiers of Praat and ELAN files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from phomp.core.encodings import SizeLimit, read_text
from phomp.core.errors import PhompError
from phomp.core.paths import existing_file

TIER_SUFFIXES = (".eaf", ".textgrid")
# To Praat, a file is its quoted texts and its free-standing numbers; the rest is comment.
_PRAAT_VALUE = re.compile(r'("[^"]*(?:""[^"]*)*")|!.*|(?<![^\s=])([-+.\d][-+.\deE]*)(?!\S)')


class Interval(NamedTuple):
    start_s: float
    end_s: float
    text: str


class Tier(NamedTuple):
    name: str
    participant: str
    intervals: list[Interval]


class Annotation(NamedTuple):
    tiers: list[Tier]
    """Those that have intervals with text."""
    media: dict[str, float]
    """Links to recordings, best first, each with the time in it at which the tiers start."""
    duration_s: float | None = None
    """The recording's, where the file states it."""


def read_annotation(file: Path, code_page: str | None) -> Annotation:
    is_elan = file.suffix.lower() == ".eaf"
    try:
        read = _read_elan(file) if is_elan else _read_textgrid(file, code_page)
    except PhompError:
        raise
    except (
        *(ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError),
        *(ElementTree.ParseError, StopIteration, OverflowError),
    ) as error:
        advice = "ELAN and save it again" if is_elan else "Praat and save it as a text file"
        raise PhompError(f"{file.name} is damaged or cut off. Open it in {advice}.") from error
    with_text = (
        Tier(
            unicodedata.normalize("NFC", name.strip()),
            participant.strip(),
            sorted(each for each in intervals if each.text.strip()),
        )
        for name, participant, intervals in read.tiers
    )
    return read._replace(tiers=[tier for tier in with_text if tier.intervals])


def _read_textgrid(file: Path, code_page: str | None) -> Annotation:
    # praatio and pympi lose the sign and the exponent of a time, and take labels for structure.
    found = _PRAAT_VALUE.finditer(read_text(file, code_page))
    values = (match[0] for match in found if match.lastindex)

    def text() -> str:
        if not (value := next(values)).startswith('"'):
            raise ValueError("a number in place of a text")
        return value[1:-1].replace('""', '"').strip()

    def numbers(count: int) -> list[float]:
        return [float(next(values)) for _ in range(count)]

    def members() -> range:
        numbers(2)  # the times that they span
        return range(int(next(values)))

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise ValueError("another kind of file")
    tiers, (_, end_s, count) = [], numbers(3)
    for _ in range(int(count)):
        has_intervals, name = text() == "IntervalTier", text()
        entries = [(numbers(2 if has_intervals else 1), text()) for _ in members()]
        if has_intervals:
            tiers.append(Tier(name, "", [Interval(a, b, label) for (a, b), label in entries]))
    if any(values):
        raise ValueError("more than it declares")
    return Annotation(tiers, {}, end_s)


def _read_elan(file: Path) -> Annotation:
    # pympi fails on optional attributes that are absent, and on references to subdivided tiers.
    document = ElementTree.parse(existing_file(file, SizeLimit.text)).getroot()
    if document.tag != "ANNOTATION_DOCUMENT":
        raise ValueError("another kind of XML")
    times_s = {
        slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    by_id = {each.get("ANNOTATION_ID"): each for each in document.iterfind("TIER/ANNOTATION/*")}

    def slots(annotation: ElementTree.Element) -> tuple[str, str]:
        if parent := annotation.get("ANNOTATION_REF"):
            return slots(by_id[parent])
        return annotation.attrib["TIME_SLOT_REF1"], annotation.attrib["TIME_SLOT_REF2"]

    tiers = []
    for tier in document.iterfind("TIER"):
        texts = defaultdict(list)
        for annotation in tier.iterfind("ANNOTATION/*"):
            texts[slots(annotation)].append(annotation.findtext("ANNOTATION_VALUE", ""))
        intervals = list(_timed(texts, times_s))
        tiers.append(Tier(tier.attrib["TIER_ID"], tier.get("PARTICIPANT", ""), intervals))
    descriptors = document.findall("HEADER/MEDIA_DESCRIPTOR")
    descriptors.sort(key=lambda each: not each.get("MIME_TYPE", "").startswith("audio"))
    media = {
        spelling: int(descriptor.get("TIME_ORIGIN", 0)) / 1000
        for descriptor in descriptors
        for url in filter(None, map(descriptor.get, ("RELATIVE_MEDIA_URL", "MEDIA_URL")))
        for link in [re.sub(r"^file:(//)?(/(?=\.|[A-Za-z]:))?", "", url)]
        for spelling in (link, unquote(link))
    }
    return Annotation(tiers, media)


def _timed(
    texts: dict[tuple[str, str], list[str]], times_s: dict[str, float]
) -> Iterator[Interval]:
    """Parts of an annotation that have no times of their own are joined up to the next time."""
    start_s, words = None, []
    for (first, last), parts in texts.items():
        start_s = times_s.get(first, start_s)
        words += parts
        if last in times_s and start_s is not None:
            yield Interval(start_s, times_s[last], " ".join(words))
            start_s, words = None, []
    if "".join(words).strip():
        yield Interval(0, 0, " ".join(words))  # never aligned: reported, as it has no length
