"""Options that several commands share."""

from typing import Annotated

import typer

Encoding = Annotated[str | None, typer.Option(help="Such as utf-8, cp932 or cp1252.")]
KeepSentinels = Annotated[
    bool,
    typer.Option("--keep-sentinels", help="Keep values such as -999 instead of reading them as missing."),
]
