"""A list of steps on single numbers, which one compiled loop works through.

Relations are written once, as numpy formulas, and traced into such a list. A whole coil and a stream then run the same
steps, and a stream pays for one call a sample instead of thousands.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

Cells = NDArray[np.intp]  # places in a program's memory
Step = tuple[int, int, int, int]  # an operation, and the cells of its three operands

MULTIPLY_ADD, SUBTRACT, DIVIDE, WHERE, LESS, EQUAL, MAXIMUM, FMAX, ABSOLUTE, LOG, SQRT, COS = range(12)
SMOOTH, HOLD, SUM, PREVIOUS, REPEATS, RECALL, SINCE = range(12, 19)  # these keep state in the cells after their own
_BLOCK = 32  # samples that each step takes at a time, so that choosing its operation costs little


class Trace:
    """Collects steps. One that was taken before is not taken again."""

    def __init__(self, period_s: float) -> None:
        self.period_s = period_s
        self.memory: list[float] = []
        self.steps: dict[Step, int] = {}
        self._constants: dict[str, int] = {}

    def allot(self, values: Sequence[float]) -> int:
        self.memory += values
        return len(self.memory) - len(values)

    def constant(self, value: float) -> int:
        if repr(value) not in self._constants:
            self._constants[repr(value)] = self.allot([value])
        return self._constants[repr(value)]

    def step(self, step: Step, state: Sequence[float]) -> int:
        if step not in self.steps:
            self.steps[step] = self.allot(state)
        return self.steps[step]


class Program:
    """The steps that these outputs need. A sample's inputs are the first cells of the memory."""

    def __init__(self, trace: Trace, outputs: Cells) -> None:
        needed, steps = set(outputs.tolist()), []
        for step, cell in reversed(trace.steps.items()):
            if cell in needed:
                needed.update(step[1:])
                steps.append((*step, cell))
        self._cells, self.memory = np.array(sorted(needed), np.intp), np.array(trace.memory)
        self._steps = np.array(steps[::-1], np.uint32).reshape(-1, 5)
        self._steps[:, 1:], self._outputs = (self._cells.searchsorted(each) for each in (self._steps[:, 1:], outputs))

    def run(self, inputs: Floats, memory: Floats) -> Floats:
        """Samples x outputs. `memory` starts as a copy of the program's, and is moved on."""
        return _run(self._steps, self._cells, self._outputs, inputs, memory)


@cached_kernel(error_model="numpy")
def _run(steps: NDArray[np.uint32], cells: Cells, outputs: Cells, inputs: Floats, memory: Floats) -> Floats:
    """Steps and outputs name rows of `values`, which has a block of samples for each of `cells`."""
    results, values = np.empty((len(inputs), len(outputs))), np.empty((len(cells), min(len(inputs), _BLOCK)))
    for row, cell in enumerate(cells):
        for sample in range(values.shape[1]):
            values[row, sample] = memory[cell]
    for first in range(0, len(inputs), _BLOCK):
        block = range(min(_BLOCK, len(inputs) - first))
        for row in range(np.searchsorted(cells, inputs.shape[1])):
            for sample in block:
                values[row, sample] = inputs[first + sample, cells[row]]
        for step in range(len(steps)):
            operation, own, cell = steps[step, 0], steps[step, 4], np.uint32(cells[steps[step, 4]])
            of_a, of_b, of_c = steps[step, 1], steps[step, 2], steps[step, 3]
            if operation == MULTIPLY_ADD:  # the commonest has its own loop, which the compiler vectorises
                for sample in block:
                    values[own, sample] = values[of_a, sample] * values[of_b, sample] + values[of_c, sample]
                continue
            for sample in block:
                a, b, c = values[of_a, sample], values[of_b, sample], values[of_c, sample]
                if operation == SUBTRACT:
                    result = a - b
                elif operation == DIVIDE:
                    result = a / b
                elif operation == WHERE:
                    result = b if a else c
                elif operation == LESS:
                    result = 1.0 if a < b else 0.0
                elif operation == EQUAL:
                    result = 1.0 if a == b else 0.0
                elif operation == MAXIMUM:
                    result = b if a < b or b != b else a
                elif operation == FMAX:
                    result = b if a < b or a != a else a
                elif operation == ABSOLUTE:
                    result = abs(a)
                elif operation == LOG:
                    result = np.log(a)
                elif operation == SQRT:
                    result = np.sqrt(a)
                elif operation == COS:
                    result = np.cos(a)
                elif operation == PREVIOUS:
                    result, memory[cell + 1] = memory[cell + 1], a
                elif operation == HOLD:
                    result = memory[cell] = memory[cell] if a != a else a
                elif operation == SUM:
                    result = memory[cell] = memory[cell] + (0.0 if a != a else a)
                elif operation >= RECALL:  # a ring of c values, after the newest one's place and the last answer
                    size, newest = int(c), int(memory[cell + 1]) + 1
                    memory[cell + 1], memory[cell + 3 + (newest & size - 1)] = newest, a
                    if operation == RECALL:
                        result = memory[cell + 3 + (newest - int(b) & size - 1)] if 0 <= b < size else np.nan
                    else:  # a never falls, so the search goes on from where it ended
                        back = min(int(memory[cell + 2]) + 1, size - 1)
                        while back and not memory[cell + 3 + (newest - back & size - 1)] >= b:
                            back -= 1
                        result = memory[cell + 2] = back
                elif not np.isfinite(a + b):
                    result = np.nan
                elif operation == SMOOTH:  # the mean and the count
                    memory[cell + 2] += 1
                    share = b if b * memory[cell + 2] > 1 else 1 / memory[cell + 2]
                    result = memory[cell + 1] = memory[cell + 1] + share * (a - memory[cell + 1])
                else:  # the last value and its repeats
                    result = memory[cell + 2] = memory[cell + 2] + 1 if a == memory[cell + 1] else 0.0
                    memory[cell + 1] = a
                values[own, sample] = result
        for sample in block:
            for place, row in enumerate(outputs):
                results[first + sample, place] = values[row, sample]
    return results
