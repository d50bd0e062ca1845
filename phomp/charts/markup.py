"""HTML templates in which every value is escaped."""

import math

import jinja2

from phomp.core.errors import counted
from phomp.symbolism.scores import model_label


def templates(*packages: str) -> jinja2.Environment:
    """The templates in each package's `templates` folder, and those for reports."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "phomp.charts")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        counted=counted, number=number, percent=percent, model_label=model_label
    )
    return environment


def number(value: float, style: str = ".2f") -> str:
    """
    >>> number(-1.5, "+.1f"), number(float("nan"))
    ('−1.5', '')
    """
    return "" if math.isnan(value) else format(value, style).replace("-", "−")


def percent(share: float, digits: int = 0) -> str:
    return number(share, f".{digits}%")
