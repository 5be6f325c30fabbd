"""What a loader can ask about the items of a dataset. `libraries/torch/batches.py` implements it."""

from typing import Any

def typical(make_item: Any) -> Any:
    """Stands for what any number of calls would give. Only the functions here take it."""

def repeated(typical: Any, count: int) -> Any:
    """A list of that many items, seen as one."""

def listed(typical: Any, count: int) -> Any:
    """The same, with an object for each item if they are few."""

def is_exact(items: Any) -> bool:
    """Whether every length and shape in them is known."""

def forced_together(items: Any, batch_size: int) -> Any:
    """Two items of different shapes, if every shuffle puts two such items in one batch. Otherwise None."""

def collate(items: Any) -> Any: ...
def last_sizes(batch_size: int, rest: int) -> tuple[int, ...]:
    """The size of any batch after the full ones. If `rest` is not known, the scenario may name some."""

def any_place() -> int:
    """An index into data of unknown length. A window that starts at it is taken to fit."""
