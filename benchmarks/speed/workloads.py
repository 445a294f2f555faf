"""What is measured, where it runs, and its target."""

from dataclasses import dataclass, replace
from typing import Literal

from benchmarks.speed.work import Work

ORGANISATIONS = 20


@dataclass(frozen=True)
class FasterThanPeers:
    times: float


@dataclass(frozen=True)
class NearTheCalls:
    percent: float


@dataclass(frozen=True)
class Under:
    seconds: float


@dataclass(frozen=True)
class Held:
    megabytes: float


Target = FasterThanPeers | NearTheCalls | Under | Held
Place = Literal["local", "kafka", "command"]
Action = Literal["run", "preview", "crowd", "help", "check"]


@dataclass(frozen=True)
class Workload:
    name: str
    wording: str
    place: Place
    action: Action
    work: Work
    target: Target

    @property
    def title(self) -> str:
        return self.wording.format(f"{self.work.size:,}")

    @property
    def has_peers(self) -> bool:
        return isinstance(self.target, FasterThanPeers)

    def scaled(self, factor: float) -> Workload:
        """Ten tests are the fewest among which one fails."""
        return replace(self, work=replace(self.work, size=max(10, round(self.work.size * factor))))


_MANY, _FEW, _PREVIEWS = Work("replay", 2000), Work("replay", 200), Work("replay", 20)

WORKLOADS = (
    Workload("replays", "{} replays, running local stack", "local", "run", _MANY, FasterThanPeers(2)),
    Workload("replays-cold", "{} replays, cold `greenroom run`", "command", "run", _MANY, FasterThanPeers(1.5)),
    Workload("replays-kafka", "{} replays, running stack on Kafka", "kafka", "run", _MANY, FasterThanPeers(1)),
    Workload("few-replays", "{} replays, running local stack", "local", "run", _FEW, FasterThanPeers(2)),
    Workload(
        "simulations",
        "{} simulations, running local stack",
        "local",
        "run",
        Work("simulation", 200),
        FasterThanPeers(2),
    ),
    Workload("slow-replays", "{} replays at 500 ms a call", "local", "run", Work("replay", 200, 500), NearTheCalls(15)),
    Workload(
        "slow-simulations",
        "{} simulations at 500 ms a call",
        "local",
        "run",
        Work("simulation", 25, 500),
        NearTheCalls(15),
    ),
    Workload("preview", "one preview, local stack", "local", "preview", _PREVIEWS, Under(0.05)),
    Workload("preview-kafka", "one preview, on Kafka", "kafka", "preview", _PREVIEWS, Under(0.15)),
    Workload(
        "in-flight",
        f"{{}} cases in flight at 2 s a call, {ORGANISATIONS} organisations, on Kafka",
        "kafka",
        "crowd",
        Work("replay", 2000, 2000),
        Held(400),
    ),
    Workload("help", "`greenroom --help`", "command", "help", Work("replay", 0), Under(0.3)),
    Workload("check", "`greenroom check` of {} tests", "command", "check", _FEW, Under(0.7)),
)
