// Tells what the author placed on purpose from what merely ended up there.

function isPositioned({ style }) {
  return style.position === "absolute" || style.position === "fixed";
}

// How far a box was pushed from its place in the flow, or Infinity if it has no such place.
function displacement(box) {
  const { style } = box;
  const matrix = new DOMMatrix(style.transform);
  const reshaped = matrix.a !== 1 || matrix.d !== 1 || matrix.b !== 0 || matrix.c !== 0;
  const transformed = reshaped || [style.translate, style.rotate, style.scale].some((v) => !/^(none|0px|0deg|1)$/.test(v));
  if (transformed || box.looping || (isPositioned(box) && !isCaption(box))) return Infinity;
  const margins = [style.marginLeft, style.marginRight, style.marginBottom].map((margin) => -px(margin));
  const offsets = style.position === "relative" ? [px(style.left), px(style.top)] : [];
  return Math.max(0, ...margins, ...[...offsets, matrix.e, matrix.f].map(Math.abs));
}

// Bare text laid over its parent belongs inside it. Badges, tooltips and menus do not.
function isCaption(box) {
  const { rect, frame } = box;
  if (!frame || hasEdge(box, "right")) return false;
  const startsInside = rect.left >= frame.rect.left && rect.left < frame.rect.left + widthOf(frame.rect) / 2;
  return startsInside && rect.top >= frame.rect.top && rect.bottom <= frame.rect.bottom;
}

// An off-canvas menu waits just past the edge of the screen, or where no scrolling reaches.
function isParked(box) {
  const gap = Math.max(box.rect.left - innerWidth, -box.rect.right);
  if (gap < -ROUNDING || !hasArea(box.rect) || box.frame?.viewer || !displacement(box)) return false;
  return box.pinned || box.rect.right <= ROUNDING || gap <= 0.1 * widthOf(box.rect);
}

// A slide stands in a row with others of its size, each a good part of the screen.
function isSlide({ element, rect }, narrowest = Math.min(innerWidth / 2, 300)) {
  return [element.previousElementSibling, element.nextElementSibling].some((sibling) => {
    const other = sibling?.getBoundingClientRect();
    const alike = other && Math.abs(widthOf(other) - widthOf(rect)) <= ROUNDING && other.top === rect.top;
    return alike && other.left !== rect.left && widthOf(rect) >= narrowest;
  });
}
