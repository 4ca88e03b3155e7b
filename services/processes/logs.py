"""Logs as one JSON object a line, on standard error."""

import logging
from datetime import UTC, datetime

import orjson

from services.failures import trace

log = logging.getLogger("termsift")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["trace"] = trace(record.exc_info[1])
        return orjson.dumps(line).decode()


def fields(**values: object) -> dict[str, object]:
    """The `extra` of a log call."""
    return {"fields": values}


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(level.upper())
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(handler)
