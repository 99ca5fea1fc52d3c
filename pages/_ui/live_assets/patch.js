// Moves the marks that Plotly has drawn, in place. A redraw would lay out axes, margins and hover again.
// Each function returns false when it cannot do the whole job, and the figure is then redrawn.

function patchBars(plot, index, trace, axes) {
  const group = [...plot.querySelectorAll(".barlayer .trace")].find((node) => node.__data__[0].trace.index === index);
  const bars = group?.querySelectorAll(".point > path");
  const [along, across] = trace.orientation === "h" ? ["x", "y"] : ["y", "x"];
  if (bars?.length !== trace[along].length || group.querySelector("text")) return false;
  const [lengthwise, crosswise] = along === "x" ? "HV" : "VH";
  bars.forEach((bar, i) => {
    const { b, p0, p1 } = plot.calcdata[index][i];
    const [foot, tip] = [b, b + (trace[along][i] || 0)].map((value) => axes[along].c2p(value, true));
    const [near, far] = [p0, p1].map((value) => axes[across].c2p(value, true));
    const corner = along === "x" ? [foot, near] : [near, foot];
    bar.setAttribute("d", `M${corner}${lengthwise}${tip}${crosswise}${far}${lengthwise}${foot}Z`);
  });
  return true;
}

function patchPositions(group, trace, drawn, axes) {
  const [xs, ys] = ["x", "y"].map((name) =>
    Array.from(Array.isArray(trace[name]) ? trace[name] : drawn[name], (value) => axes[name].d2p(value)),
  );
  const shown = (i) => Number.isFinite(xs[i] + ys[i]);
  const place = (i) => `${xs[i].toFixed(1)},${ys[i].toFixed(1)}`;
  for (const [mode, selector] of [["markers", ".point"], ["text", ".textpoint text"]]) {
    if (!drawn.mode.includes(mode)) continue;
    const nodes = group.querySelectorAll(selector);
    if (nodes.length !== xs.length || !xs.every((_, i) => shown(i)) || group.querySelector("tspan.line")) return false;
    nodes.forEach((node, i) => {
      if (mode === "markers") return node.setAttribute("transform", `translate(${place(i)})`);
      node.setAttribute("x", xs[i]);
      node.setAttribute("y", ys[i]);
    });
  }
  if (!drawn.mode.includes("lines") && drawn.fill === "none") return true;
  const outline = xs.map((_, i) => (shown(i) ? (shown(i - 1) ? "L" : "M") + place(i) : "")).join("");
  const lines = group.querySelectorAll(".js-line");
  lines.forEach((line, i) => line.setAttribute("d", i ? "" : outline));
  const floor = axes.y.c2p(0, true);
  const closing = { none: "", toself: "Z", tozeroy: `V${floor}H${xs[0]}Z` }[drawn.fill];
  if (closing) group.querySelector(".js-fill")?.setAttribute("d", outline + closing);
  return closing !== undefined && drawn.line?.shape === "linear" && lines.length > 0;
}

function patchScatter(plot, trace, drawn, axes, changed) {
  const group = plot.querySelector(`.scatterlayer .trace${drawn.uid}`);
  if (!group || drawn.error_x?.visible || drawn.error_y?.visible) return false;
  if (changed.delete("opacity")) group.style.opacity = trace.opacity;
  if (changed.delete("line.width")) {
    group.querySelectorAll(".js-line").forEach((line) => (line.style.strokeWidth = `${trace.line.width}px`));
  }
  if (changed.delete("text")) {
    const labels = group.querySelectorAll(".textpoint text");
    if (labels.length !== trace.text.length || trace.text.some((text) => /[<&]/.test(text))) return false;
    labels.forEach((label, i) => (label.textContent = trace.text[i]));
  }
  const moved = [changed.delete("x"), changed.delete("y")].includes(true);
  return changed.size === 0 && (!moved || patchPositions(group, trace, drawn, axes));
}

/** Show the `changed` attributes of one trace. */
function patch(plot, index, changed) {
  const [trace, drawn] = [plot.data[index], plot._fullData[index]];
  if (drawn.visible !== true) return !changed.has("visible") && (trace.visible ?? true) !== true;
  if (drawn.type !== "scatter" && drawn.type !== "bar") return false;
  const axes = { x: plot._fullLayout[`xaxis${drawn.xaxis.slice(1)}`], y: plot._fullLayout[`yaxis${drawn.yaxis.slice(1)}`] };
  if (drawn.type === "scatter") return patchScatter(plot, trace, drawn, axes, changed);
  const onlyLengths = changed.size === 1 && changed.has(drawn.orientation === "h" ? "x" : "y");
  return onlyLengths && !["stack", "relative"].includes(plot._fullLayout.barmode) && patchBars(plot, index, trace, axes);
}
