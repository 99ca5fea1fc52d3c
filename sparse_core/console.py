"""Printing to a stream whose encoding lacks some characters, such as redirected output on Windows."""

import codecs
import io
import sys

_ERROR_HANDLER = "sparse_core.transliterate"
_ASCII_SPELLINGS = {
    **dict(zip("αβγδλρσ", ["alpha", "beta", "gamma", "delta", "lambda", "rho", "sigma"], strict=True)),
    **{"−": "-", "–": "-", "≤": "<=", "≥": ">=", "≈": "~", "…": "...", "→": "->", "±": "+/-", "²": "^2"},
}


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _ASCII_SPELLINGS.get(character) or ascii(character)[1:-1], error.start + 1


def escape_unencodable_output() -> None:
    """Make standard output and error spell out, or escape, the characters that they cannot encode."""
    codecs.register_error(_ERROR_HANDLER, _transliterate)
    for stream in (sys.stdout, sys.stderr):
        # A notebook's streams are of another class, and take any character.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)
