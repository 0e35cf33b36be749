"""Notes for the user on what was ignored or looked odd while a file was read."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from scores.imports.rows import shown

MAX_IGNORED = 20


@dataclass
class Remarks:
    ignored: dict[str, None] = field(default_factory=dict)
    header_line: int = 0
    short_rows: int = 0
    decomposed: str = ""
    no_break_space: str = ""
    error_cells: bool = False

    def ignore(self, names: Iterable[str]) -> None:
        for name in names:
            if len(self.ignored) < MAX_IGNORED:
                self.ignored[name] = None

    def notes(self) -> list[str]:
        notes = []
        if self.header_line > 1:
            notes.append(f"The header is on line {self.header_line}; what is above it is ignored.")
        if self.ignored:
            notes.append(f"Ignored columns: {', '.join(map(shown, self.ignored))}.")
        if self.short_rows:
            notes.append(f"Rows shorter than the header: {self.short_rows:,}. Their last cells count as empty.")
        if self.decomposed:
            notes.append(
                f"{self.decomposed} has an accent stored as a character of its own. Ids are compared byte by byte, "
                "so it differs from the same word as it is usually typed."
            )
        if self.no_break_space:
            notes.append(f"{self.no_break_space} has a no-break space, so it differs from the same id with a space.")
        if self.error_cells:
            notes.append("Some cells of the workbook hold an error, such as #DIV/0!. They count as empty.")
        return notes
