// Finds controls that a mouse can use and a keyboard cannot reach.

const roles = (names) => names.split(" ").map((name) => `[role=${name}]`).join();
const NATIVE_CONTROL = "a[href], button, input, select, textarea, summary";
const CONTROL_ROLE = roles("button link checkbox switch slider textbox");
// The arrow keys move within these, so one stop of the Tab key serves the whole.
const COMPOSITE = roles("tablist menu menubar listbox radiogroup toolbar grid tree treegrid combobox application");
const SWITCHED_OFF = ":disabled, .disabled, [aria-disabled=true], [aria-hidden=true], [inert]";

function focusFindings({ boxes }) {
  const stops = boxes.map((box) => box.element).filter(isTabStop);
  const holdsStop = new Set(boxes.filter((box) => isTabStop(box.element)).flatMap(lineage));
  const destinations = new Set(stops.map((stop) => stop.href).filter(Boolean));
  const found = new Map();
  for (const box of boxes) {
    if (holdsStop.has(box) || destinations.has(box.element.href) || !isUsable(box)) continue;
    const why = whyUnreachable(box);
    const isCovered = (outer) => found.has(outer) || (isTabStop(outer.element) && outer.element.matches(`${NATIVE_CONTROL}, ${CONTROL_ROLE}`));
    if (why && !lineage(box.parent).some(isCovered)) found.set(box, why);
  }
  return [...found].slice(0, MAX_FINDINGS).map(([{ element, rect }, why]) => {
    const text = element.textContent.trim() || element.getAttribute("aria-label") || element.localName;
    return finding("focus", element, `the keyboard cannot reach ${quote(text)}: ${why}`, rect, { text });
  });
}

function isTabStop(element) {
  if (element.hasAttribute("tabindex")) return element.tabIndex >= 0;
  return element.matches(`${NATIVE_CONTROL}, iframe, [controls]`) || element.isContentEditable;
}

function isUsable({ element, style, shown, isPage, rect, clip }) {
  const isSeen = shown && hasArea(intersect(rect, clip)) && rect.right > 0 && rect.left < innerWidth;
  return isSeen && !isPage && style.pointerEvents !== "none" && !element.closest(`${SWITCHED_OFF}, ${COMPOSITE}`);
}

function whyUnreachable({ element, style, rect }) {
  if (element instanceof HTMLLabelElement) {
    const { control } = element;
    const isHidden = control?.matches("input:enabled") && !control.checkVisibility({ visibilityProperty: true });
    return isHidden && /checkbox|radio|file/.test(control.type) && "its input is hidden, and so takes no focus";
  }
  if (element.matches(NATIVE_CONTROL)) {
    // An icon in a field, such as one that clears it, does what the keys do there.
    const servesField = element.matches("button") && !element.textContent.trim() && element.parentElement?.querySelector("input");
    return !servesField && "it has a negative tabindex";
  }
  if (element.matches(CONTROL_ROLE)) return `it has the role ${element.role} and no tabindex of 0`;
  // A listener on a backdrop or a wrapper dismisses, or serves the controls inside.
  const isBackdrop = widthOf(rect) * heightOf(rect) > (innerWidth * innerHeight) / 2;
  const looksClickable = style.cursor === "pointer" || (!element.firstElementChild && element.textContent.trim());
  const takesClicks = globalThis.settled.clickable.has(element) && looksClickable && !isBackdrop;
  return takesClicks && !element.closest("label") && "it takes clicks, but is no button or link and has no tabindex";
}
