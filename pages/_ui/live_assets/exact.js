// Hands the figures what Python solved at the released λ.

export default function ({ data }) {
  const exact = parse(data);
  const hub = hubOf(exact.name);
  hub.exact[exact.slot] = exact;
  hub.dispatchEvent(new Event("exact"));
}
