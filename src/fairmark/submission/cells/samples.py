"""Lets what changes a Python file change a notebook: each code cell stands for a file."""

from collections.abc import Mapping
from dataclasses import replace

from fairmark.submission.cells.cell import as_cell, as_python, read_cells, write_cells


def cell_programs(notebook: bytes) -> dict[int, str]:
    """Each code cell that Python can parse, by its number from 1."""
    cells = enumerate(read_cells(notebook), 1)
    programs = {number: as_python(cell.text) for number, cell in cells if cell.is_code}
    return {number: text for number, text in programs.items() if text is not None}


def with_programs(notebook: bytes, programs: Mapping[int, str]) -> bytes:
    """The notebook with these in place of the cells that have their numbers."""
    cells = read_cells(notebook)
    for number, text in programs.items():
        cells[number - 1] = replace(cells[number - 1], text=as_cell(text))
    return write_cells(cells).encode()
