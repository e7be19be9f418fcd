// Finds text that a box cuts off with no sign that there is more, and no way to scroll to it.

const AXES = [
  ["overflowX", SIDEWAYS],
  ["overflowY", ["bottom", "top"]],
];
const MOVING_NAME = /carousel|slider|swiper|splide|marquee|ticker/i;

function clippedFindings({ texts, unseen }) {
  const showsText = new Set(texts.flatMap((text) => lineage(text.box)));
  // Text that is wholly out of sight counts only as the lost end of a box that shows its beginning.
  const lostEnds = unseen.map(cutOf).filter((cut) => cut?.side === "bottom" && showsText.has(cut.cutter));
  // One finding for each box to fix.
  const first = new Map();
  for (const cut of [...texts.map(cutOf), ...lostEnds].filter(Boolean)) {
    const known = first.get(cut.cutter);
    if (!known) first.set(cut.cutter, cut);
    else if (known.side === cut.side) known.pixels = Math.max(known.pixels, cut.pixels);
  }
  return [...first.values()].slice(0, MAX_FINDINGS).map(({ text, cutter, side, pixels }) => {
    const where = `the ${side} edge of ${nameAndSize(cutter, side)}`;
    const detail = `the text ${quote(text.words)} is cut off at ${where}, which hides ${Math.round(pixels)}px`;
    const traits = { cause: side, text: text.words, pixels };
    return finding("clipped", cutter.element, detail, text.seen ?? cutter.rect, traits);
  });
}

function cutOf(text) {
  // Icon fonts are cropped on purpose.
  if (!/[\p{L}\p{N}]/u.test(text.words)) return null;
  for (const [axis, sides] of AXES) {
    const cut = nearestCut(text, axis, sides);
    if (cut && !isDeliberate(cut)) return cut;
  }
  return null;
}

function nearestCut(text, axis, sides) {
  const { style } = text.box;
  const room = axis === "overflowY" ? emptyRim(text) : px(style.fontSize) / 5 + Math.abs(px(style.letterSpacing));
  for (let cutter = text.box; cutter && !cutter.isPage; cutter = cutter.frame) {
    if (!cutter.isBlock || cutter.style[axis] === "visible") continue;
    if (scrolls(cutter.style[axis]) || (cutter.masksPage && axis === "overflowX")) return null;
    const side = sides.find((side) => beyond(text.rect, cutter.rect, side) > room);
    if (side) return { text, cutter, side, pixels: beyond(text.rect, cutter.rect, side) };
  }
  return null;
}

function isDeliberate({ text, cutter, side, pixels }) {
  const path = lineage(text.box);
  const inside = path.slice(0, path.indexOf(cutter));
  const boxes = [...inside, cutter];
  const sideways = SIDEWAYS.includes(side);
  const hasEllipsis = ({ style }) => (sideways ? style.textOverflow !== "clip" : style.webkitLineClamp !== "none");
  const crosses = (box) => beyond(box.rect, cutter.rect, side) > ROUNDING;
  const moved = inside.reduce((sum, box) => sum + displacement(box), sideways ? Math.abs(px(text.box.style.textIndent)) : 0);
  return (
    boxes.some(hasEllipsis) ||
    moved >= pixels - ROUNDING ||
    path.some(isParked) ||
    !hasArea(intersect(cutter.rect, cutter.clip)) ||
    isScrolledByScript(cutter, sideways) ||
    inside.some((box) => crosses(box) && isOneOfARow(box, cutter, sideways)) ||
    isTeaser(cutter, sideways)
  );
}

// A carousel's track, a scrollbar library's pane, or a whole app that is locked behind a dialog.
function isScrolledByScript({ element, rect }, sideways) {
  const names = [element, element.firstElementChild].map((each) => each?.getAttribute("class")).join(" ");
  const fillsScreen = widthOf(rect) >= innerWidth - ROUNDING && Math.abs(heightOf(rect) - innerHeight) <= ROUNDING;
  return sideways
    ? element.scrollLeft !== 0 || MOVING_NAME.test(names)
    : element.scrollTop !== 0 || fillsScreen || /scroll|\bps\b/i.test(names);
}

// Slides that wait their turn beside, or below, the one that is shown.
function isOneOfARow(box, cutter, sideways) {
  if (box.style.display.startsWith("table") || !box.isBlock) return false;
  if (sideways) return isSlide(box, Math.min(widthOf(cutter.rect) / 4, 150));
  const fills = (rect) => rect && Math.abs(heightOf(rect) - cutter.element.clientHeight) <= ROUNDING;
  return fills(box.rect) && fills(box.element.previousElementSibling?.getBoundingClientRect());
}

// An excerpt that fades out, or that has a control beside it to show the rest.
function isTeaser({ element, style }, sideways) {
  const nearby = [element.lastElementChild, element.nextElementSibling].filter(Boolean);
  const overlays = [...["::before", "::after"].map((part) => getComputedStyle(element, part)), ...nearby.map((each) => getComputedStyle(each))];
  const fades = overlays.some((over) => over.position === "absolute" && over.backgroundImage.includes("gradient"));
  const opens = (each) =>
    each.matches("[aria-expanded=false], :has(> [aria-expanded=false])") ||
    (each.matches("a, button, label, :has(> a, > button)") && /^.{0,12}\b(more|expand|show all)\b.{0,12}$/i.test(each.textContent.trim()));
  return style.maskImage !== "none" || fades || (!sideways && nearby.some(opens));
}
