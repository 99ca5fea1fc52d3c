"""The lessons of `course.toml`. Each stage of a lesson is a link that holds all of its settings."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode


@dataclass(frozen=True)
class Lesson:
    name: str
    page: str
    title: str
    source: str
    settings: dict[str, str]
    question: str
    choices: list[str]
    answer: int
    change: dict[str, str]
    explanation: str

    def parameters(self, guess: int | None = None) -> dict[str, str]:
        """The address while the question is open, or after the choice numbered `guess` from 1."""
        reveal = {} if guess is None else {"guess": str(guess), **self.change}
        return {
            key: value for key, value in ({"lesson": self.name} | self.settings | reveal).items() if value
        }

    def link(self, guess: int | None = None) -> str:
        return build_page_link(self.page, self.parameters(guess))


def build_page_link(page: str, parameters: dict[str, str]) -> str:
    """A link relative to any page, so that it also works under a proxy's base path."""
    return f"./{'' if page == 'home' else page}?{urlencode(parameters)}".removesuffix("?")


_CONTENT = tomllib.loads(Path(__file__).with_name("course.toml").read_text(encoding="utf-8"))
LESSONS = {name: Lesson(name, **fields) for name, fields in _CONTENT["lessons"].items()}
COURSE = list(LESSONS.values())
REPRODUCTIONS: dict[str, dict[str, str]] = _CONTENT["reproductions"]
