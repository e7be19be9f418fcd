// Reads the page's layout once, as boxes and the text in them, for each kind of finding to judge.

// Far beyond an ordinary page, and still measured in seconds.
const MAX_NODES = 100000;
// What is inside these is not laid out as boxes and lines.
const LEAVES = new Set(["svg", "math", "select", "textarea", "canvas", "video", "audio", "iframe", "object"]);
// Layout rounds to fractions of a pixel.
const ROUNDING = 1;
const SIDEWAYS = ["right", "left"];
const EVERYWHERE = { left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity };
const NOWHERE = { left: 0, right: 0, top: 0, bottom: 0 };
const SCREEN = { left: 0, right: innerWidth, top: 0, bottom: innerHeight };

const px = (length) => parseFloat(length) || 0;
const widthOf = (rect) => rect.right - rect.left;
const heightOf = (rect) => rect.bottom - rect.top;
// One pixel is what visually hidden text is given.
const hasArea = (rect) => widthOf(rect) > 1 && heightOf(rect) > 1;
const isClear = (colour) => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";

const combine = (inner, outer) => (a, b) => ({
  left: inner(a.left, b.left),
  top: inner(a.top, b.top),
  right: outer(a.right, b.right),
  bottom: outer(a.bottom, b.bottom),
});
const intersect = combine(Math.max, Math.min);
const union = combine(Math.min, Math.max);

// How far `rect` reaches beyond one side of `bounds`.
function beyond(rect, bounds, side) {
  return side === "left" || side === "top" ? bounds[side] - rect[side] : rect[side] - bounds[side];
}

// A box and its ancestors, from the inside out.
function lineage(box) {
  const boxes = [];
  for (; box; box = box.parent) boxes.push(box);
  return boxes;
}

// The element whose `overflow` applies to the viewport rather than to itself.
const overflowRoot =
  getComputedStyle(document.documentElement).overflow === "visible" && document.body
    ? document.body
    : document.documentElement;

function readLayout() {
  const layout = { boxes: [], texts: [], unseen: [] };
  const pending = [[document.documentElement, null]];
  for (let count = 0; pending.length && count < MAX_NODES; count++) {
    const [node, parent] = pending.pop();
    if (node instanceof Text) {
      const text = readText(node, parent);
      if (text) (text.seen ? layout.texts : layout.unseen).push(text);
    } else if (node instanceof Element) {
      const style = getComputedStyle(node);
      if (style.display === "none") continue;
      const box = readBox(node, style, parent);
      layout.boxes.push(box);
      for (const child of drawnChildren(node, style).reverse()) pending.push([child, box]);
    }
  }
  return layout;
}

function drawnChildren(element, style) {
  if (LEAVES.has(element.localName) || style.contentVisibility === "hidden") return [];
  if (element.matches("details:not([open])")) return [...element.querySelectorAll(":scope > summary")];
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return slotted.length ? slotted : [...(element.shadowRoot ?? element).childNodes];
}

function readBox(element, style, parent) {
  const rect = element.getBoundingClientRect();
  const isPage = element === document.documentElement || element === document.body;
  const isBlock = !/^(inline|contents|ruby.*)$/.test(style.display);
  const frame = containingBox(style, parent);
  const fill = isClear(style.backgroundColor) ? parent?.fill ?? "rgb(255, 255, 255)" : style.backgroundColor;
  const box = { element, style, parent, frame, rect, isPage, isBlock, fill };
  box.faded = parent?.faded || style.opacity === "0";
  box.shown = !box.faded && style.visibility === "visible";
  box.looping = globalThis.settled.looping.has(element);
  box.pinned = style.position === "fixed" ? !frame : Boolean(frame?.pinned);
  // `clip` is what ancestors let show of this box, and `innerClip` what shows of its content.
  box.clip = frame?.innerClip ?? EVERYWHERE;
  box.innerClip = box.clip;
  // The nearest box that scrolls this one's content sideways or cuts it off.
  box.viewer = frame?.viewer;
  if (isBlock && element !== overflowRoot) applyOverflow(box);
  return box;
}

// The box that this one is placed in and clipped by, which for positioned ones skips ancestors.
function containingBox({ position }, parent) {
  if (position !== "absolute" && position !== "fixed") return parent;
  return lineage(parent).find(
    ({ style }) =>
      (position === "absolute" && style.position !== "static") ||
      [style.transform, style.translate, style.filter, style.backdropFilter, style.clipPath].some((v) => v !== "none") ||
      /paint|layout|strict|content/.test(style.contain),
  );
}

function applyOverflow(box) {
  const { style, rect } = box;
  const shaped = style.clipPath !== "none" || /paint|strict|content/.test(style.contain);
  const [limitsX, limitsY] = [style.overflowX, style.overflowY].map((v) => shaped || v !== "visible");
  const erased = style.clipPath === "inset(50%)" || (style.clip !== "auto" && style.position === "absolute");
  if (erased || (limitsX && limitsY && !hasArea(intersect(rect, box.clip)))) {
    box.innerClip = NOWHERE;
    box.viewer = box;
    return;
  }
  const clip = { ...box.clip };
  // A wrapper that hides the overflow of the whole page only does what the screen's edge does.
  const wrapsPage =
    widthOf(rect) >= innerWidth - 1 && heightOf(rect) >= 0.9 * document.documentElement.scrollHeight;
  if (limitsX && (scrolls(style.overflowX) || !wrapsPage)) {
    box.viewer = box;
    const { left, right } = scrolls(style.overflowX) ? EVERYWHERE : intersect(rect, clip);
    Object.assign(clip, { left, right });
  } else if (limitsX) {
    box.masksPage = true;
  }
  if (limitsY) {
    const { top, bottom } = scrolls(style.overflowY) ? EVERYWHERE : intersect(rect, clip);
    Object.assign(clip, { top, bottom });
  }
  box.innerClip = clip;
}

// `rect` surrounds the whole text, and `seen` the part of it that is not cut off, if any is.
function readText(node, box) {
  const { style } = box;
  const inkless = isClear(style.webkitTextFillColor) && !lineage(box).some((b) => b.style.backgroundClip === "text");
  if (!box.shown || inkless) return null;
  // Preserved spaces may hang past the end of a line, so only the words between them count.
  const runs = style.whiteSpaceCollapse === "collapse" ? /\S(.*\S)?/gs : /\S+/g;
  const range = new Range();
  const lines = [];
  for (const run of node.data.matchAll(runs)) {
    range.setStart(node, run.index);
    range.setEnd(node, run.index + run[0].length);
    for (const line of range.getClientRects()) lines.push(line);
  }
  const visible = lines.map((line) => intersect(line, box.innerClip)).filter(hasArea);
  if (!lines.length) return null;
  return {
    node,
    box,
    words: node.data,
    lines: visible,
    fontHeight: heightOf(lines[0]),
    rect: lines.reduce(union),
    seen: visible.length ? visible.reduce(union) : null,
  };
}

// A font's lowest quarter is mostly empty, and a tight line-height makes it poke out further.
function emptyRim({ box, fontHeight }) {
  const poke = (fontHeight - (px(box.style.lineHeight) || fontHeight)) / 2;
  return Math.max(fontHeight / 4, poke + ROUNDING);
}

// Whether a person can see where the box ends on that side.
function hasEdge({ style, fill, parent, isPage }, side) {
  if (isPage) return false;
  const border = px(style.getPropertyValue(`border-${side}-width`)) > 0;
  return (
    (border && !isClear(style.getPropertyValue(`border-${side}-color`))) ||
    (style.backgroundClip !== "text" && (fill !== parent.fill || style.backgroundImage !== "none")) ||
    style.boxShadow !== "none" ||
    style.outlineStyle === "solid"
  );
}
