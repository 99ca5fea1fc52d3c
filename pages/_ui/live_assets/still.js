// Gives a figure that Streamlit draws the manners of the live ones.

export default function ({ data, parentElement }) {
  const frame = parentElement.closest("[class*=st-key-still_]");
  frame.style.setProperty("--height", data.height);
  const plot = () => frame.querySelector(".js-plotly-plot");
  // The page's text grows on a large screen, and the figure's follows it.
  const size = Math.round((data.size * parseFloat(getComputedStyle(document.documentElement).fontSize)) / 16);
  const fitText = () => {
    if (!plot()?._fullLayout || plot().layout.font.size === size) return;
    const titles = ["x", "y"].map((name) => [`template.layout.${name}axis.title.font.size`, size]);
    window.Plotly.relayout(plot(), { "font.size": size, "title.font.size": size + 1, ...Object.fromEntries(titles) });
  };
  const drawing = new MutationObserver(fitText);
  drawing.observe(frame, { childList: true, subtree: true });
  fitText();
  // Plotly would take a finger's drag for a zoom, and the page would not scroll.
  const letScroll = (event) => event.stopPropagation();
  frame.addEventListener("touchstart", letScroll, { capture: true, passive: true });
  parentElement.querySelector(".figure-tools")?.remove();
  addTools(parentElement, data.name, plot);
  return () => {
    drawing.disconnect();
    frame.removeEventListener("touchstart", letScroll, { capture: true });
  };
}
