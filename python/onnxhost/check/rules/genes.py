"""A case's genes are the seeds of the decisions that made it.

One can be drawn again while the others stay, and what depended on it, such as a shape that follows another, follows it
still. A gene also says whether its decision heeds the hints. Those that do meet a rule's conditions, and those that do
not find what the conditions let through.
"""

from random import Random
from typing import TypeAlias

Genes: TypeAlias = dict[str, int]

# The share of new genes that ignore the hints.
CAUTIOUS, BOLD = 0.08, 0.5


def draw_gene(chance: Random, boldness: float) -> int:
    return chance.getrandbits(30) * 2 + (chance.random() < boldness)


class Dice(Random):
    """The random numbers of one decision."""

    def __init__(self, gene: int) -> None:
        super().__init__(gene)
        self.heeds_hints = gene % 2 == 0
