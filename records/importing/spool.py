"""Blocks that must wait their turn: in memory while they are few, and then on disk."""

from pathlib import Path

import pyarrow as pa

MOST_BYTES_IN_MEMORY = 64_000_000


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder, self._bytes = folder, 0
        self._blocks: list[pa.Table | None] = []

    def put(self, block: pa.Table) -> int:
        """Returns its number."""
        self._bytes += block.get_total_buffer_size()
        if spills := self._bytes > MOST_BYTES_IN_MEMORY:
            with pa.ipc.new_file(self._folder / str(len(self._blocks)), block.schema) as file:
                file.write(block)
        self._blocks.append(None if spills else block)
        return len(self._blocks) - 1

    def get(self, number: int) -> pa.Table:
        """Only the parts that are looked at are read from disk."""
        if (block := self._blocks[number]) is not None:
            return block
        with pa.memory_map(str(self._folder / str(number))) as file:
            return pa.ipc.open_file(file).read_all()
