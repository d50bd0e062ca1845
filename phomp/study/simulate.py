"""Simulated participants, who take a study through its real HTTP interface."""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx

from phomp.core.errors import PhompError
from phomp.study.design import Design
from phomp.study.running import PROLIFIC_IDS
from phomp.study.settings import Settings

_RETRY_EVERY_S = 0.2
_GIVE_UP_AFTER_S = 90


@dataclass
class Crowd:
    """`accuracy` gives the chance of choosing the control for a phonestheme: the planted effect."""

    settings: Settings
    people: int = 100
    accuracy: Callable[[str | None], float] = lambda _: 0.6
    pace_s: float = 2.0
    seed: int = 0
    acknowledged: dict[tuple[str, int], str] = field(default_factory=dict)
    """The side chosen, by participant and trial, for each answer that the server confirmed."""
    waits_s: list[float] = field(default_factory=list)
    """From each answer to its confirmation, retries included."""
    codes: list[str] = field(default_factory=list)

    def take_study(self, url: str) -> None:
        """All at once, at the app's address. Like the page, each tries again until it is saved."""
        if not self.settings.simulated:
            raise PhompError(
                "Simulate only a copy of the study, with simulated = true in its file."
            )
        self._chances = {}
        for pair in Design(self.settings).pairs:
            control, treatment = (side.text for side in pair.sentences)
            self._chances[control, treatment] = self.accuracy(pair.phonestheme)
            self._chances.setdefault((treatment, control), 1 - self.accuracy(pair.phonestheme))
        asyncio.run(self._all_take(f"{url.rstrip('/').removesuffix('/study')}/study/api/"))

    async def _all_take(self, api: str) -> None:
        trust = httpx.create_ssl_context()  # slow to make, so made once
        await asyncio.gather(*(self._take(api, trust, number) for number in range(self.people)))

    async def _take(self, api: str, trust: Any, number: int) -> None:
        rng, name = random.Random(f"{self.seed} {number}"), f"simulated-{self.seed}-{number:06}"
        who = {"query": dict.fromkeys(PROLIFIC_IDS, name), "browser": name, "simulated": True}
        await asyncio.sleep(rng.uniform(0, self.pace_s))
        async with httpx.AsyncClient(base_url=api, verify=trust, timeout=30) as client:
            state = await _post(client, "join", who)
            who["run"] = run = state["run"]
            for place, trial in list(enumerate(state["trials"]))[state["answered"] :]:
                await asyncio.sleep(self.pace_s)
                side, started = self._choose(trial, rng), time.perf_counter()
                answer = {"number": place, "side": side, "input": "simulated"}
                answers = [answer | {"rt_ms": round(rng.lognormvariate(8, 0.4))}]
                if (await _post(client, "save", who | {"answers": answers}))["answered"] <= place:
                    raise PhompError(f"The server has lost answers of {name}.")
                self.waits_s.append(time.perf_counter() - started)
                self.acknowledged[run, place] = side
            self.codes.append(
                (await _post(client, "save", who | {"first_language": "none"}))["code"]
            )

    def _choose(self, trial: dict[str, Any], rng: random.Random) -> str:
        if trial["question"] == self.settings.texts.check.replace("{side}", "A"):
            return "a"
        if trial["question"] == self.settings.texts.check.replace("{side}", "B"):
            return "b"
        first, second = map("".join, trial["sentences"])
        return "a" if rng.random() < self._chances.get((first, second), 0.5) else "b"


async def _post(client: httpx.AsyncClient, action: str, body: dict[str, Any]) -> dict[str, Any]:
    deadline = time.monotonic() + _GIVE_UP_AFTER_S
    while time.monotonic() < deadline:
        try:
            response = await client.post(action, json=body)
        except httpx.UnsupportedProtocol as error:
            raise PhompError("Give the app's address, such as http://127.0.0.1:7860") from error
        except httpx.TransportError:
            pass
        else:
            if response.is_success:
                return response.json()
            if response.status_code < 500:
                raise PhompError(f"The server refused: {response.text[:200]}")
        await asyncio.sleep(_RETRY_EVERY_S)
    raise PhompError(f"The study at {client.base_url} does not answer. Start it first.")
