"""The lesson card, which the navigation draws at the top of every page's sidebar."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from itertools import groupby
from pathlib import Path

import streamlit as st

from pages.lessons.course import COURSE, LESSONS, Lesson, build_page_link

_STYLE, _SCRIPT = (Path(__file__).with_name(name).read_text("utf-8") for name in ("card.css", "links.js"))


def _format_link(text: str, target: str, kind: str = "") -> str:
    return f'<a class="course-link {kind}" href="{escape(target)}">{escape(text)}</a>'


def show_course_links(links: Mapping[str, str], primary: bool = False, lead: str = "") -> None:
    """A row of links that set up a page without ending the visit."""
    row = " ".join(_format_link(text, target, "course-button" * primary) for text, target in links.items())
    st.html(f'<div class="course-row">{escape(lead)} {row}</div>')


def _format_lesson_list(lessons: Iterable[Lesson]) -> str:
    items = (
        f'<li value="{COURSE.index(each) + 1}">{_format_link(each.title, each.link())}</li>'
        for each in lessons
    )
    return f"<ol>{''.join(items)}</ol>"


def _contents(titles: Mapping[str, str]) -> str:
    pages = groupby(COURSE, lambda lesson: lesson.page)
    listings = "".join(
        f"<b>{escape(titles[page])}</b>{_format_lesson_list(lessons)}" for page, lessons in pages
    )
    return f"<details><summary>All {len(COURSE)} lessons</summary>{listings}</details>"


def _invitation(page: str, titles: Mapping[str, str]) -> str:
    lessons = [lesson for lesson in COURSE if lesson.page == page]
    summary = f"<summary><b>Try this:</b> {len(lessons)} short lessons</summary>"
    return (
        f'<details class="course-card">{summary}{_format_lesson_list(lessons)}{_contents(titles)}</details>'
    )


def build_own_data_link() -> str | None:
    """The way back to the visitor's upload, if there is one."""
    upload = st.session_state.get("_upload_data_file")
    return build_page_link("data", {"data": "Your own file"}) if upload and upload.table else None


def _way_out(lesson: Lesson) -> str:
    own = build_own_data_link()
    return (
        _format_link("Back to my data", own)
        if own
        else _format_link("Close", build_page_link(lesson.page, {}))
    )


def _card(lesson: Lesson, body: str, titles: Mapping[str, str]) -> str:
    place = f"Lesson {COURSE.index(lesson) + 1} · {escape(lesson.source)}"
    return (
        f'<section class="course-card" aria-label="Lesson"><div class="course-place">{place}'
        f"{_way_out(lesson)}</div><b>{escape(lesson.title)}</b>{body}{_contents(titles)}</section>"
    )


def _question(lesson: Lesson) -> str:
    choices = (
        _format_link(text, lesson.link(guess), "course-choice")
        for guess, text in enumerate(lesson.choices, 1)
    )
    return f"<p>{escape(lesson.question)}</p>{''.join(choices)}"


def _answer(lesson: Lesson, guess: int, explanation: str) -> str:
    verdict = "✓ Right:" if guess == lesson.answer else "✗ The answer is:"
    following = COURSE[COURSE.index(lesson) + 1 :]
    onward = (f"Next: {following[0].title}", following[0].link()) if following else ("Finish", "./")
    return (
        f'<p class="course-explanation"><b>{verdict} {escape(lesson.choices[lesson.answer - 1])}.</b> '
        f"{escape(explanation)}</p>{_format_link(*onward, 'course-button course-next')}"
    )


def _restore_examples() -> None:
    """The roles of columns are the only settings that a link does not hold."""
    for source, selection in st.session_state.get("_selections", {}).items():
        if source != "upload":
            selection.reset()


@contextmanager
def show_lesson_card(page: str, titles: Mapping[str, str], afresh: bool) -> Iterator[None]:
    """Run a page inside this. The card is finished afterwards, from what the page has computed."""
    st.html(f"<style>{_STYLE}</style>")
    lesson = LESSONS.get(st.query_params.get("lesson", ""))
    lesson = lesson if lesson and lesson.page == page else None
    guesses = {str(guess): guess for guess in range(1, len(lesson.choices) + 1)} if lesson else {}
    guess = guesses.get(st.query_params.get("guess", ""))
    if lesson and afresh:
        _restore_examples()
    with st.container(key="course_script"):
        st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    if lesson is None:
        if page != "home":
            st.sidebar.html(_invitation(page, titles))
        yield
        return

    # A phone folds the sidebar away, so there the card stands above the page.
    slots = st.sidebar.empty(), st.container(key="course_phone").empty()
    explained = st.session_state.setdefault("_explained", {})

    def draw(note: str = "", waiting: str = "") -> None:
        if guess is None:
            body = _question(lesson)
        else:
            body = _answer(lesson, guess, explained[lesson.name]) if lesson.name in explained else waiting
        for slot in slots:
            slot.html(_card(lesson, body + note, titles))

    draw(waiting="<p>Working it out…</p>")
    yield
    if st.query_params.to_dict() != lesson.parameters(guess):
        again = _format_link("Set them up", lesson.link(guess))
        draw(f'<p class="course-moved">The controls differ from this lesson’s. {again}</p>')
    elif guess is not None:
        # Imported late, so that the first page opens without loading the solvers.
        from pages.lessons.readings import Readings

        explained[lesson.name] = lesson.explanation.format_map(Readings(st.session_state))
        draw()
