import pytest

from phomp.study.records import Answer
from phomp.study.running import Study
from phomp.study.settings import Settings


@pytest.fixture
def open_study(tmp_path):
    """Start, or restart, a study of three pairs with a durable folder."""
    (tmp_path / "durable").mkdir()
    (tmp_path / "items.csv").write_text("pair\nA {b/c} d\n=E {f/g} h\nÉ {j/k} l")
    usual = {"items": tmp_path / "items.csv", "durable_folder": tmp_path / "durable"}
    return lambda **options: Study(Settings(**usual | options))


def take_part(study, name, *, right=lambda trial: True, rt_ms=2000, stop=None, language="Welsh"):
    visitor = study.identify({"id": name} if name else {"preview": ""}, "browser")
    joined = study.join(visitor)
    answers = [
        Answer(
            number=number, side="ab"[(t.control_side == "a") != right(t)], rt_ms=rt_ms, input="key"
        )
        for number, t in enumerate(joined.trials[:stop])
    ]
    return study.record(visitor, joined.id, answers, language)
