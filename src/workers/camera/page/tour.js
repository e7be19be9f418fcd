// Scrolls through a page and back to its top, which brings out what appears only when scrolled to.
// `input` is the most that a picture shows of it. Returns whether anything was scrolled.

const frame = () => new Promise(requestAnimationFrame);
const height = () => Math.min(document.scrollingElement?.scrollHeight ?? 0, input);
if (height() <= innerHeight) return false;

for (const element of document.querySelectorAll("body *")) {
  // The browser would not draw these while they are off the screen.
  if (getComputedStyle(element).contentVisibility === "auto") element.style.contentVisibility = "visible";
}
// Stops overlap, since an element is often revealed only once it is well inside the screen.
for (let top = 0; top + innerHeight < height(); ) {
  top += Math.max(0.75 * innerHeight, 100);
  scrollTo({ top, behavior: "instant" });
  // Observers hear of a scroll after the frame that draws it.
  await frame();
  await frame();
}
scrollTo({ top: 0, behavior: "instant" });
return true;
