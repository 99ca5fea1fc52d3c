"""From a movement of λ to the frame in which every figure has changed, beside a plain Streamlit page."""

import statistics
import sys
from pathlib import Path
from typing import Any

from benchmarks.timing import print_table
from tests.browser.harness import Visitor, launch, serve

_PLAIN = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("plain_page.py"))),
    *("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"),
)
_PAGES = {
    "200 x 50": "/lasso_path?data=Synthetic&rows=200&columns=50",
    "200 x 10,000": "/lasso_path?data=Synthetic&rows=200&columns=10000",
    "diabetes": "/lasso_path",
}
# A task posted from an animation frame runs once that frame has been painted.
_STOPWATCH = """([event, selector]) => {
    const waiting = new Set(document.querySelectorAll(selector));
    window.elapsed = new Promise((resolve, reject) => addEventListener(event, ({ timeStamp }) => {
        setTimeout(() => reject(new Error(`${waiting.size} figures did not change`)), 20000);
        for (const figure of waiting) {
            const observer = new MutationObserver(() => {
                observer.disconnect();
                if (!waiting.delete(figure) || waiting.size) return;
                const channel = new MessageChannel();
                channel.port1.onmessage = () => resolve(performance.now() - timeStamp);
                if (event === "pointermove") channel.port2.postMessage(0);
                else requestAnimationFrame(() => channel.port2.postMessage(0));
            });
            const moving = ["d", "transform", ...(event === "pointermove" ? ["style"] : [])];
            observer.observe(figure, { subtree: true, attributeFilter: moving });
        }
    }, { once: true, capture: true }));
}"""


def _positions(track: Any, moves: int) -> list[tuple[float, float]]:
    """Points along the slider, between which the model always changes."""
    box = track.bounding_box()
    return [
        (box["x"] + box["width"] * (0.6 + 0.07 * (i % 5)), box["y"] + box["height"] / 2) for i in range(moves)
    ]


def _dragging(visitor: Visitor, path: str, moves: int) -> list[float]:
    page = visitor.open(path)
    page.wait_for_selector(".live-views[data-solved=true]")
    start, *rest = _positions(page.get_by_role("slider", name="λ"), moves + 1)
    page.mouse.move(*start)
    page.mouse.down()
    times = []
    for position in rest:
        page.wait_for_timeout(57)
        page.evaluate(_STOPWATCH, ["pointermove", ".live-view"])
        page.mouse.move(*position)
        times.append(page.evaluate("window.elapsed"))
    page.mouse.up()
    return times


def _releasing(visitor: Visitor, moves: int) -> list[float]:
    page = visitor.page
    page.goto(visitor.address)
    page.locator(".js-plotly-plot .point").last.wait_for()
    visitor.settle()
    slider = page.get_by_test_id("stSlider")
    height = slider.get_by_test_id("stSliderThumbValue").bounding_box()
    times = []
    for x, _ in _positions(slider, moves):
        page.mouse.move(x, height["y"] + height["height"] + 6)
        page.mouse.down()
        page.evaluate(_STOPWATCH, ["pointerup", "[data-testid=stColumn]"])
        page.mouse.up()
        times.append(page.evaluate("window.elapsed"))
        visitor.settle()
    return times


def main(moves: int = 40) -> None:
    with launch() as browser:
        # Started outside the project's folder, the plain page has Streamlit's default settings.
        with serve(_PLAIN, "--server.port", Path(__file__).parent) as address:
            visitor = Visitor(browser, address)
            plain = statistics.median(_releasing(visitor, max(moves // 3, 2)))
            visitor.context.close()
        rows: list[list[object]] = [["Plain Streamlit page, 200 x 50, three figures", plain, None, None]]
        with serve() as address:
            for label, path in _PAGES.items():
                visitor = Visitor(browser, address)
                times = _dragging(visitor, path, moves)
                visitor.context.close()
                median = statistics.median(times)
                ratio = plain / median if label == "200 x 50" else None
                rows.append([f"LASSO path page, {label}, four figures", median, max(times), ratio])
    print_table("Moving λ: input to repaint", ["Page", "Median, ms", "Slowest, ms", "Times faster"], rows)


if __name__ == "__main__":
    main()
