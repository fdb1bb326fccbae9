"""`Engine`: what a campaign asks of whatever chooses its cases."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from socket import socket

from revizor_rtl.fuzzer.engines.pool import PoolContent
from revizor_rtl.fuzzer.harness.runner import Recipe, Task


@dataclass
class Knowledge:
    """What an engine needs to go on in another process."""

    latest: Task = field(default_factory=lambda: Task(0))
    learnt: int = 0  # cases
    results: dict[int, tuple[bytes, list[int]]] = field(default_factory=dict)  # of later ones
    pool: PoolContent = field(default_factory=PoolContent)
    sizes: list[tuple[float, float]] = field(default_factory=list)  # see sizes.py
    queued: dict[str, bytes] = field(default_factory=dict)  # features, by a queued case's name


class Engine(ABC):
    name: str
    samples = True  # it draws inputs, besides any that the netlist finds

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._latest = recipe, Task(0)

    def task(self, number: int) -> Task | None:
        """Tasks are asked for in order. None means not yet."""
        index, part = divmod(number, self.recipe.tasks_per_case)
        if part:
            return self._latest._replace(number=number, measures=False)
        if (task := self.case(index)) is None:
            return None
        self._latest = task._replace(number=number)
        return self._latest

    def finish(self, task: Task, features: int) -> None:
        if task.measures and task.data is not None:
            self.learn(task.number // self.recipe.tasks_per_case, task.data, features)

    def knowledge(self) -> Knowledge:
        return Knowledge(self._latest)

    def restore(self, knowledge: Knowledge) -> None:
        self._latest = knowledge.latest

    def start(self, jobs: int) -> None:
        return

    def stop(self) -> None:
        """It is called even if `start` has failed."""
        return

    @property
    def sockets(self) -> tuple[socket, ...]:
        """When one can be read, a task may have become ready."""
        return ()

    @abstractmethod
    def case(self, index: int) -> Task | None:
        """The next case's task, whatever its number."""

    @abstractmethod
    def learn(self, index: int, data: bytes, features: int) -> None:
        """Of the cases that were measured, in any order, and after `restore` maybe again."""
