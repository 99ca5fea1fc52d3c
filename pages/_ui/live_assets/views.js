// The figures that follow a control.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "reset" };

function loadPlotly(src) {
  return (window.livePlotly ??= new Promise((resolve, onerror) => {
    element("script", "", document.head, { src, onerror, onload: () => resolve(window.Plotly) });
  }));
}

function assign(trace, attribute, value) {
  const path = attribute.split(".");
  path.slice(0, -1).reduce((parent, name) => (parent[name] ??= {}), trace)[path.at(-1)] = value;
}

const same = (a, b) => (Array.isArray(a) && Array.isArray(b) ? a.every((item, i) => same(item, b[i])) : Object.is(a, b));
const asText = (value) => (Array.isArray(value) ? value.map(asText) : format(value));

class LiveView {
  constructor(Plotly, parent, spec, grids, hub) {
    Object.assign(this, { Plotly, spec, grids, hub, shown: [], revision: 0, stale: true });
    const { layout } = spec.figure;
    this.node = element("figure", "live-view", parent, { ariaLabel: layout.title?.text || spec.name });
    this.node.dataset.name = spec.name;
    this.node.style.cssText = `--span: ${spec.span}; --rows: ${spec.rows}; --height: ${layout.height ?? 340}`;
    this.plot = element("div", "live-plot", this.node);
    addTools(this.node, spec.name, () => this.picture());
    if (spec.cursor) this.addCursor();
    // On a touch screen a drag should scroll the page.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  }

  addCursor() {
    const { hub } = this;
    const cursor = (this.cursor = element("div", "live-cursor", this.node, { title: "Drag to change λ" }));
    cursor.onpointerdown = (event) => {
      event.preventDefault();
      cursor.setPointerCapture(event.pointerId);
      hub.dragging = true;
    };
    cursor.onpointermove = (event) => {
      if (!cursor.hasPointerCapture(event.pointerId)) return;
      const axis = this.plot._fullLayout.xaxis;
      const x = axis.p2d(clamp(event.clientX - this.plot.getBoundingClientRect().left - axis._offset, 0, axis._length));
      const stands = entriesOf(this.spec.cursor);
      const sign = Math.sign(stands.at(-1) - stands[0]);
      const [index, share] = locate(stands.map((value) => sign * value), sign * x);
      const [left, right = left] = this.grids.lambda.slice(index, index + 2);
      hub.move(hub.valuesFor(Number((left + share * (right - left)).toPrecision(3))));
    };
    cursor.onlostpointercapture = () => {
      hub.dragging = false;
      hub.release();
    };
  }

  placeCursor() {
    if (!this.cursor) return;
    const { xaxis, _size: area } = this.plot._fullLayout;
    const x = clamp(xaxis.c2p(this.cursorAt, true), 0, xaxis._length);
    this.cursor.style.cssText = `top: ${area.t}px; height: ${area.h}px; transform: translateX(${xaxis._offset + x}px)`;
  }

  /** Show `source`, which is the view's tables or Python's exact answer, at the hub's values. */
  paint(source) {
    const changes = new Map();
    source.parts.forEach((part, index) => {
      const found = lookUp(part, this.grids, this.hub.values);
      const value = part.attribute === "text" ? asText(found) : found;
      if (same(value, this.shown[index])) return;
      assign(this.spec.figure.data[part.trace], part.attribute, (this.shown[index] = value));
      changes.set(part.trace, (changes.get(part.trace) ?? new Set()).add(part.attribute));
      this.stale = true;
    });
    this.cursorAt = source.cursor && lookUp(source.cursor, this.grids, this.hub.values);
    const patched = this.revision > 0 && [...changes].every(([trace, changed]) => patch(this.plot, trace, changed));
    if (patched) this.placeCursor();
    else this.redraw();
  }

  /** Let Plotly draw everything, which also brings its hover labels up to date. */
  redraw() {
    const { clientWidth: width, clientHeight: height } = this.node;
    if (!width) return;
    const { data, layout } = this.spec.figure;
    const style = getComputedStyle(this.node);
    const font = { ...layout.font, color: style.color, family: style.fontFamily, size: parseFloat(style.fontSize) };
    const title = { ...layout.title, font: { size: font.size + 1, weight: 600 } };
    const axis = { ...layout.template?.layout?.xaxis, title: { font: { size: font.size } } };
    const template = { layout: { xaxis: axis, yaxis: axis } };
    // Margins hold text, so they grow with it.
    const margin = { ...layout.margin };
    for (const side of "lrt") if (side in margin) margin[side] *= font.size / (layout.font?.size ?? font.size);
    const first = this.revision++ === 0;
    const fitted = { ...structuredClone(layout), width, height, font, title, template, margin, datarevision: this.revision, uirevision: 1 };
    this.Plotly.react(this.plot, data, fitted, CONFIG);
    if (first) {
      this.plot.on("plotly_afterplot", () => this.placeCursor());
      // Left automatic, an axis would shift a little with the room that Plotly leaves around markers.
      for (const [name, held] of Object.entries(layout)) {
        if (held.autorangeoptions && !held.autorange) held.range = [...this.plot._fullLayout[name].range];
      }
    }
    this.placeCursor();
    Object.assign(this, { stale: false, size: `${width} ${height}` });
  }

  fit() {
    if (this.shown.length === this.spec.parts.length && this.size !== `${this.node.clientWidth} ${this.node.clientHeight}`) this.redraw();
  }

  /** The figure as it stands, with the cursor drawn in. */
  picture() {
    const { layout, data } = this.plot;
    const line = { color: layout.font.color, width: 2 };
    const cursor = { type: "line", x0: this.cursorAt, x1: this.cursorAt, yref: "paper", y0: 0, y1: 1, line };
    const shapes = [...(layout.shapes ?? []), ...(this.cursor ? [cursor] : [])];
    return { data, layout: { ...layout, shapes } };
  }
}

async function drawViews(root, spec, signal) {
  const Plotly = await loadPlotly(spec.script);
  if (signal.aborted) return;
  const hub = hubOf(spec.name);
  root.replaceChildren();
  const views = spec.views.map((view) => new LiveView(Plotly, root, view, spec.grids, hub));
  const paint = () => {
    if (!hub.values) return;
    const exact = hub.exact[spec.slot];
    const solved = exact?.token === spec.token && standsAt(hub, exact.at);
    views.forEach((view, index) => {
      view.paint(solved ? exact.views[index] : view.spec);
      if (solved && view.stale && !hub.dragging) view.redraw();
    });
    root.dataset.solved = solved;
  };
  hub.addEventListener("move", paint, { signal });
  hub.addEventListener("exact", paint, { signal });
  // The style sheet gives the text colour a transition, whose end tells of a change of theme.
  root.addEventListener("transitionend", (event) => event.target === root && views.forEach((view) => view.redraw()), { signal });
  paint();
  const resizing = new ResizeObserver(() => views.forEach((view) => view.fit()));
  views.forEach((view) => resizing.observe(view.node));
  signal.onabort = () => {
    resizing.disconnect();
    views.forEach((view) => Plotly.purge(view.plot));
  };
}

export default function ({ data, parentElement }) {
  const spec = parse(data);
  const frame = parentElement.querySelector(".live-frame") ?? element("div", "live-frame", parentElement);
  const root = frame.firstChild ?? element("div", "live-views", frame);
  if (root.token !== spec.token || root.life.signal.aborted) {
    root.life?.abort();
    Object.assign(root, { token: spec.token, life: new AbortController() });
    drawViews(root, spec, root.life.signal);
  }
  return () => root.life.abort();
}
