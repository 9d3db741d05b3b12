"""Reading JSON that people may have edited, with errors that say where the mistake is."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SpriteError


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())  # from bytes it takes UTF-8 and UTF-16, with or without a mark
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        found = " ".join(error.doc[max(0, error.pos - 20) : error.pos + 20].split())
        near = f"near {found!r}" if found else "which is empty"
        raise SpriteError(f"{path} is not valid JSON at {place}, {near}: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise SpriteError(f"{path} is not JSON in UTF-8. Save it again with that encoding.") from error


def write_json(path: Path, data: Any, indent: int | None = None) -> None:
    separators = None if indent else (",", ":")
    path.write_text(json.dumps(data, indent=indent, separators=separators, allow_nan=False) + "\n", "utf-8")


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turn a missing or mistyped field into an error that names the `place` in the file."""
    try:
        yield
    except KeyError as error:
        raise SpriteError(f'{place} has no "{error.args[0]}".') from error
    except (ValueError, OverflowError) as error:
        raise SpriteError(f"{place}: {error}.") from error


def expect(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        wanted = {dict: "an object", list: "a list", str: "text", bool: "true or false"}[kind]
        raise ValueError(f"{name} must be {wanted}, not {_quote(value)}")
    return value


def number(value: Any, name: str) -> float:
    """A finite number, which spreadsheets and forms may have put in quotes."""
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} must be a number, not {_quote(value)}")


def whole(value: Any, name: str, least: int = 0) -> int:
    result = number(value, name)
    if result < least or not result.is_integer():
        raise ValueError(f"{name} must be a whole number from {least} up, not {_quote(value)}")
    return int(result)


def numbers(value: Any, count: int, name: str) -> Any:
    """A tuple of exactly `count` finite numbers."""
    if len(expect(value, list, name)) != count:
        raise ValueError(f"{name} must hold {count} numbers, not {len(value)}")
    return tuple(number(item, f"a value in {name}") for item in value)


def _quote(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else text[:37] + "..."
