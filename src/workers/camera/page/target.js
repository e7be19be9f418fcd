// Looks for the element of a step. Returns `{ Ok: [x, y] }` for its middle, or `{ Err: why }`.

const { selector, toPress } = input;
if (!CSS.supports(`selector(:is(${selector}))`)) return { Err: "that is not a CSS selector" };
const all = [...document.querySelectorAll(selector)];
const element = all.find((each) => each.checkVisibility({ visibilityProperty: true }) && each.getClientRects().length);
if (!element) return { Err: all.length ? "it stayed hidden" : "no element matched" };
if (!toPress) return { Ok: [0, 0] };
if (element.matches(":disabled")) return { Err: "it stayed disabled" };

for (const block of ["nearest", "center"]) {
  element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
  // A link that wraps has no text in the middle of its bounding box.
  const { left, right, top, bottom } = element.getClientRects()[0];
  const middle = (start, end, screen) => (Math.max(start, 0) + Math.min(end, screen)) / 2;
  const point = [middle(left, right, innerWidth), middle(top, bottom, innerHeight)];
  const hit = document.elementFromPoint(...point);
  if (element.contains(hit) || hit?.closest("label")?.control === element) return { Ok: point };
}
return { Err: "another element covered it" };
