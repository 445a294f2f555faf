"""Starts the stand-in, sets its pace and reads its counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from benchmarks.harness import model_server
from benchmarks.speed.samples import Pace, Tally


@dataclass(frozen=True)
class Model:
    url: str
    _http: httpx2.Client

    def begin(self, latency_ms: float = 0, hold_until_open: int = 0) -> None:
        """Also sets the counts to zero."""
        pace = Pace(latency_ms=latency_ms, hold_until_open=hold_until_open)
        self._http.put(f"{self.url}/pace", content=pace.model_dump_json()).raise_for_status()

    def tally(self) -> Tally:
        return Tally.model_validate_json(self._http.get(f"{self.url}/tally").raise_for_status().content)


@contextmanager
def stand_in(folder: Path) -> Iterator[Model]:
    with model_server(folder, "benchmarks.speed.stand_in") as url, httpx2.Client(trust_env=False) as http:
        yield Model(url, http)
