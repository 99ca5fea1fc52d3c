// The buttons that save a figure.

/** `picture` returns the data and layout to save; they take the page's colours of the moment. */
function addTools(parent, filename, picture) {
  const tools = parent.appendChild(Object.assign(document.createElement("div"), { className: "figure-tools" }));
  for (const format of ["svg", "png"]) {
    const onclick = () => {
      const { data, layout } = picture();
      const style = getComputedStyle(parent);
      // The page's typeface does not travel with the file, so the labels are laid out in one that does.
      const font = { color: style.color, family: "Arial, sans-serif", size: 0.9 * layout.font.size };
      const title = { ...layout.title, font: { ...layout.title?.font, size: font.size + 1 } };
      const look = { font, title, paper_bgcolor: style.getPropertyValue("--st-background-color") };
      const options = { format, filename, width: layout.width, height: layout.height, scale: format === "png" ? 3 : 1 };
      window.Plotly.downloadImage({ data, layout: { ...layout, ...look } }, options);
    };
    const textContent = format.toUpperCase();
    const title = `Download as ${textContent}`;
    tools.append(Object.assign(document.createElement("button"), { textContent, title, ariaLabel: title, onclick }));
  }
  return tools;
}
