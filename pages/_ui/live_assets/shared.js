// What the control and its figures share: the current values, and the reading of Python's tables.

/** Where a control meets its figures. It fires "move" on every frame, and "exact" when Python has answered. */
function hubOf(name) {
  const hubs = (window.liveHubs ??= {});
  return (hubs[name] ??= Object.assign(new EventTarget(), { values: null, exact: {}, dragging: false }));
}

const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const standsAt = (hub, values) => Object.keys(values).every((name) => values[name] === hub.values[name]);

function element(tag, className, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
}

function format(value, digits = 4) {
  if (typeof value === "string") return value;
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  let text = size >= 1000 ? Math.round(size).toLocaleString("en") : size.toPrecision(digits);
  if (Number.isInteger(size) && size < 1000) text = String(size);
  else if (size < 1e-4 || size >= 1e7) text = size.toExponential(digits - 2);
  return (value < 0 ? "−" : "") + text;
}

function entriesOf(table) {
  if (table.floats === undefined) return table.steps;
  if (!table.decoded) {
    const text = atob(table.floats);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    table.decoded = new (table.width === 4 ? Float32Array : Float64Array)(bytes.buffer);
  }
  return table.decoded;
}

/** The interval of an increasing grid that holds `value`, and how far along it `value` lies. */
function locate(grid, value) {
  const index = clamp(grid.findLastIndex((point) => point <= value), 0, Math.max(grid.length - 2, 0));
  const share = (value - grid[index]) / (grid[index + 1] - grid[index]);
  return [index, clamp(share || 0, 0, 1)];
}

/** A table's entry at the sliders' values: floats are interpolated, and anything else is the nearest. */
function lookUp(table, grids, values) {
  const entries = entriesOf(table);
  const isFloat = table.floats !== undefined;
  let corners = [[0, 1]];
  for (const axis of table.axes) {
    const [index, share] = locate(grids[axis], values[axis]);
    if (table.middles && share > 0 && share < 1) {
      const middle = entriesOf(table.middles)[index];
      const [left, right] = [entries[index], entries[index + 1]];
      return isFloat ? left + share * (right - left + (1 - share) * (4 * middle - 2 * left - 2 * right)) : middle;
    }
    const upper = isFloat ? share : Math.round(share);
    const sides = [[index, 1 - upper], [index + 1, upper]].filter(([, weight]) => weight > 0);
    corners = corners.flatMap(([row, weight]) => sides.map(([at, part]) => [row * grids[axis].length + at, weight * part]));
  }
  const width = table.shape.reduce((a, b) => a * b, 1);
  const flat = Array.from({ length: width }, (_, i) =>
    isFloat ? corners.reduce((sum, [row, weight]) => sum + weight * entries[row * width + i], 0) : entries[corners[0][0] * width + i],
  );
  if (table.shape.length < 2) return table.shape.length ? flat : flat[0];
  const [rows, columns] = table.shape;
  return Array.from({ length: rows }, (_, row) => flat.slice(row * columns, (row + 1) * columns));
}
