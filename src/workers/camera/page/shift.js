// Finds content that jumped while the page loaded, from the browser's own record of layout shifts.

// More than a line of text, which a font's arrival can add or take away.
const MIN_SHIFT_PIXELS = 32;
// The browser's score: the share of the screen that moved, times how far.
const MIN_SHIFT_SCORE = 0.005;

function shiftFindings() {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "layout-shift", buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  // Whether a half-parsed page gets drawn depends on how busy the machine is.
  const parsedAt = performance.getEntriesByType("navigation")[0]?.domContentLoadedEventEnd ?? 0;
  const shifts = new Map();
  for (const { startTime, value, sources } of entries) {
    if (startTime < parsedAt || startTime > globalThis.settled.restedAt || value < MIN_SHIFT_SCORE) continue;
    // What follows the topmost of them only moves along.
    const [shift] = sources.map(readShift).filter(Boolean).sort((a, b) => a.top - b.top);
    if (shift && !shifts.has(shift.element)) shifts.set(shift.element, shift);
  }
  return [...shifts.values()].slice(0, MAX_FINDINGS).map(({ element, pixels, way }) => {
    const detail = `this element jumped ${Math.round(pixels)}px ${way} while the page loaded`;
    return finding("shift", element, detail, element.getBoundingClientRect(), { text: element.textContent });
  });
}

function readShift({ node, previousRect: from, currentRect: to }) {
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element?.isConnected || !hasArea(from)) return null;
  // The record has no place for what was pushed off the screen.
  const now = hasArea(to) ? to : element.getBoundingClientRect();
  const [across, down] = [now.left - from.left, now.top - from.top];
  const pixels = Math.max(Math.abs(across), Math.abs(down));
  const way = pixels > Math.abs(down) ? "sideways" : down > 0 ? "down" : "up";
  return pixels >= MIN_SHIFT_PIXELS ? { element, pixels, way, top: from.top } : null;
}
