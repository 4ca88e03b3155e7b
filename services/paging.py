"""Lists that come a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from pydantic import Field

from services.errors import InvalidError
from services.schema import Schema

Entry = TypeVar("Entry")


class Page(Schema):
    """Which page is wanted."""

    limit: int = Field(default=100, ge=1, le=10_000)
    cursor: str = Field(
        default="",
        pattern=r"^[A-Za-z0-9._-]{0,64}$",
        description="The `next_cursor` of the page before.",
    )

    def number(self, first: int) -> int:
        """The cursor of a list that is in numeric order; `first` on the first page."""
        if not self.cursor:
            return first
        if not self.cursor.isdigit() or int(self.cursor) >= 2**31 - 1:
            raise InvalidError("cursor: pass the `next_cursor` of the page before, unchanged.")
        return int(self.cursor)

    def slice(self, entries: Sequence[Entry]) -> tuple[list[Entry], str | None]:
        """One page of a list that never changes, and the cursor of the next page."""
        start = self.number(0)
        end = start + self.limit
        return list(entries[start:end]), str(end) if end < len(entries) else None

    def cut(
        self, entries: Iterable[Entry], cursor_of: Callable[[Entry], object]
    ) -> tuple[list[Entry], str | None]:
        """One page from entries that go on past it, and the cursor of the next page."""
        taken = list(islice(entries, self.limit + 1))
        page = taken[: self.limit]
        return page, str(cursor_of(page[-1])) if len(taken) > self.limit else None
