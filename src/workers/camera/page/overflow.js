// Finds text that runs out of its container, and content that runs out of the viewport.

function overflowFindings(layout) {
  const page = sidewaysScroll();
  const spills = [
    // Text that is also cut off is reported as that.
    ...layout.texts.filter((text) => !cutOf(text)).map((text) => outOfContainer(text, layout) ?? cutByScreen(text, page)),
    ...widerThanScreen(layout, page),
  ];
  // One finding for each element to fix, however many lines or cells of it stick out.
  const worst = new Map();
  for (const spill of spills.filter(Boolean)) {
    const known = worst.get(spill.box);
    if (!known || (spill.words && spill.pixels > known.pixels)) worst.set(spill.box, spill);
  }
  const ofText = [...worst.values()].filter((spill) => spill.words).slice(0, MAX_FINDINGS);
  const ofBoxes = [...worst.values()].filter((spill) => !spill.words && !ofText.some((t) => explains(t, spill)));
  return [...ofText, ...ofBoxes].slice(0, MAX_FINDINGS).map((spill) => describe(spill, page));
}

// Whether a text that was reported is why this box is too wide.
function explains(text, { box, side }) {
  const related = lineage(text.box).includes(box) || lineage(box).includes(text.box);
  return related && beyond(text.rect, SCREEN, side) > ROUNDING;
}

function describe({ box, words, rect, side, pixels, container }, page) {
  const what = words ? `the text ${quote(words)}` : `this ${Math.round(widthOf(rect))}px wide element`;
  const bounds = container ? nameAndSize(container, side) : `the ${innerWidth}px viewport`;
  const widens = page.pixels && beyond(rect, SCREEN, page.side) > ROUNDING && reachesPage(box);
  const effect = widens ? `, and the page scrolls sideways by ${page.pixels}px` : "";
  const detail = `${what} runs ${Math.round(pixels)}px past the ${side} edge of ${bounds}${effect}`;
  return finding("overflow", box.element, detail, rect, { cause: side, text: words ?? box.element.textContent, pixels });
}

// How far the page scrolls sideways, unless that is how it is meant to be read.
function sidewaysScroll() {
  const { overflowX, overflowY } = getComputedStyle(overflowRoot);
  const { direction, writingMode } = getComputedStyle(document.body ?? overflowRoot);
  const deliberate = (scrolls(overflowX) && overflowY === "hidden") || writingMode !== "horizontal-tb";
  const masked = overflowX === "hidden" || overflowX === "clip";
  const extra = (document.scrollingElement ?? overflowRoot).scrollWidth - innerWidth;
  const pixels = deliberate || masked || extra <= ROUNDING ? 0 : extra;
  return { pixels, deliberate, side: direction === "rtl" ? "left" : "right" };
}

// Text out of its container

function outOfContainer(text, layout) {
  const path = lineage(text.box);
  // Text that is parked off the screen, or that moves, is not where anybody reads it.
  const parked = path.some((box) => box.looping && box.style.whiteSpace === "nowrap") || path.some(isParked);
  if (parked || (text.seen.right <= 0 && !text.box.viewer && text.box.style.direction === "ltr")) return null;
  const ownBlock = path.find((box) => box.isBlock);
  // How far the author moved the text on purpose, on the way out to each ancestor.
  let moved = Math.abs(px(ownBlock.style.textIndent)) + Math.max(0, px(text.box.style.letterSpacing));
  const found = [];
  for (const box of path) {
    if (box.isPage || box === text.box.viewer) break;
    if (box.isBlock && !scrollsWithViewer(text, box)) {
      for (const side of [...SIDEWAYS, "bottom"]) {
        if (side === "bottom" && box.style.overflowY !== "visible") continue;
        const excess = beyond(text.seen, box.rect, side) - moved;
        if (excess > ROUNDING && isNoticeable(text, box, side, excess, box === ownBlock, layout)) {
          found.push({ container: box, side });
        }
      }
    }
    moved += displacement(box);
  }
  // The edge that a person sees crossed says more than an invisible one inside it.
  const spill = found.find(({ container, side }) => hasEdge(container, side)) ?? found[0];
  return spill ? textSpill(text, spill.side, spill.container) : null;
}

function isNoticeable(text, box, side, excess, isOwnBlock, layout) {
  const em = px(text.box.style.fontSize);
  if (side === "bottom" && excess <= emptyRim(text)) return false;
  // A box with no room for a letter is an anchor or a rule to hang a label on.
  if (widthOf(box.rect) < em || heightOf(box.rect) < em / 2) return false;
  if (hasEdge(box, side)) return true;
  if (isOwnBlock && side !== "bottom" && excess > em / 2 && widthOf(box.rect) > 3 * em) return true;
  return collides(text, box, side, layout);
}

// Whether the part of the text that left `box` lies on top of other text.
function collides(text, box, side, layout) {
  const lines = text.lines.filter((line) => beyond(line, box.rect, side) > ROUNDING);
  const overlap = (a, b) => {
    const shared = intersect(a, b);
    return widthOf(shared) > 2 * ROUNDING && heightOf(shared) > 0.4 * text.fontHeight;
  };
  const layer = (other) => lineage(other.box).find(isPositioned);
  return layout.texts.some(
    (other) =>
      overlap(text.seen, other.seen) &&
      other.box.viewer === text.box.viewer &&
      layer(other) === layer(text) &&
      !lineage(other.box).includes(box) &&
      other.lines.some((line) => lines.some((own) => overlap(own, line))),
  );
}

// A code block's lines run out of the <code> or <pre> that fills the box which scrolls them.
function scrollsWithViewer({ box: { viewer, style } }, box) {
  if (!viewer || widthOf(box.rect) < 0.7 * widthOf(viewer.rect)) return false;
  if (viewer.style.textOverflow === "ellipsis") return true;
  if (!scrolls(viewer.style.overflowX)) return false;
  // An app's main pane is meant to scroll down, which makes it scroll sideways as well.
  const isPane = heightOf(viewer.rect) > 0.7 * innerHeight;
  return style.whiteSpace === "pre" || (!isPane && (style.whiteSpace === "nowrap" || !hasEdge(box, "right")));
}

// Blames the outermost element that sticks out, such as a table rather than each of its cells.
function textSpill(text, side, container) {
  const bounds = container?.rect ?? SCREEN;
  const path = lineage(text.box);
  const inside = container ? path.slice(0, path.indexOf(container)) : path;
  const box = inside.findLast(({ rect }) => hasArea(rect) && beyond(rect, bounds, side) > ROUNDING) ?? text.box;
  return { box, words: text.words, rect: text.rect, side, pixels: beyond(text.rect, bounds, side), container };
}

// Content out of the viewport

// Whether this box's overflow makes the page scroll.
function reachesPage(box) {
  for (let frame = box.frame; frame; frame = frame.frame) {
    if (frame.masksPage) return false;
  }
  return !box.pinned && !box.frame?.viewer;
}

// Text past an edge that cannot be scrolled to, as when the page hides its overflow.
function cutByScreen(text, page) {
  const side = SIDEWAYS.find((side) => beyond(text.seen, SCREEN, side) > ROUNDING);
  if (!side || page.deliberate || text.box.viewer) return null;
  const path = lineage(text.box);
  if (path.some(isParked)) return null;
  if (page.pixels && side === page.side && reachesPage(text.box) && !text.box.masksPage) {
    // A box that is too wide is reported as such, whatever text it holds.
    const spill = textSpill(text, side);
    return spill.box.isBlock && beyond(spill.box.rect, SCREEN, side) > ROUNDING ? null : spill;
  }
  const placed = (box) => beyond(box.rect, SCREEN, side) > ROUNDING && isPlacedOutside(box, side);
  const indented = Math.abs(px(text.box.style.textIndent)) >= beyond(text.seen, SCREEN, side);
  return indented || path.some((box) => box.looping || placed(box)) ? null : textSpill(text, side);
}

// Slides and ornaments hang over the edge on purpose. A dialog or menu that does so is cut off.
function isPlacedOutside(box, side) {
  const middle = box.rect.left + widthOf(box.rect) / 2;
  const isPanel = isPositioned(box) && (box.pinned || hasEdge(box, side)) && middle > 0 && middle < innerWidth;
  const isUpright = new DOMMatrix(box.style.transform).b === 0 && box.style.rotate === "none";
  if (isPanel && isUpright) return false;
  return isSlide(box) || isPositioned(box) || displacement(box) >= beyond(box.rect, SCREEN, side) - ROUNDING;
}

// The outermost boxes that make the page scroll sideways.
function widerThanScreen({ boxes, texts }, { pixels, side }) {
  if (!pixels) return [];
  const past = (rect) => beyond(rect, SCREEN, side);
  const wide = new Set(boxes.filter((box) => widthOf(box.rect) > 0 && past(box.rect) > ROUNDING && reachesPage(box)));
  const outermost = [...wide].filter((box) => !lineage(box.parent).some((outer) => wide.has(outer)));
  const spills = outermost
    .filter((box) => !isParked(box) && (box.shown || !isPositioned(box)))
    .map((box) => ({ box, rect: box.rect, side, pixels: past(box.rect) }));
  if (outermost.length || texts.some((text) => !text.box.viewer && past(text.seen) > ROUNDING)) return spills;
  // No element is too wide, so a pseudo-element is: name the innermost box that holds it.
  const extent = ({ rect, element: { scrollWidth } }) =>
    new DOMRect(side === "right" ? rect.left : rect.right - scrollWidth, rect.top, scrollWidth, rect.height);
  const holder = boxes.findLast((box) => box.viewer !== box && reachesPage(box) && past(extent(box)) >= pixels - ROUNDING);
  return [{ box: holder ?? boxes[0], rect: extent(holder ?? boxes[0]), side, pixels }];
}
