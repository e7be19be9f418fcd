// Words a finding: names its element, quotes its text and places it on the picture.

const MAX_FINDINGS = input.most;
const MAX_QUOTE_CHARS = 60;
// Longer names are generated, and differ from build to build.
const PLAIN_NAME = /^[a-zA-Z][\w-]{0,39}$/;
// As CSS modules, styled-components, Emotion, Svelte and Astro make them.
const GENERATED_CLASS = /^(css|sc|jsx|svelte|astro)-|_[\w-]*\d[\w-]{2,}$/;
const MAX_SELECTOR_STEPS = 12;

// One printable line of the page's text.
function quote(words) {
  const chars = [...words.trim().slice(0, 10 * MAX_QUOTE_CHARS).replace(/[\s\p{C}]+/gu, " ")];
  return `"${chars.slice(0, MAX_QUOTE_CHARS).join("")}${chars.length > MAX_QUOTE_CHARS ? "…" : ""}"`;
}

// The shortest path that matches only this element, so that it survives edits elsewhere.
function selector(element) {
  const root = element.getRootNode();
  const steps = [];
  for (let at = element; at && steps.length < MAX_SELECTOR_STEPS; at = at.parentElement) {
    steps.unshift(selectorStep(at));
    const isNamed = /[.#]|^(body|html)/.test(steps[0]);
    if (isNamed && root.querySelectorAll(steps.join(" > ")).length === 1) break;
  }
  return (root instanceof ShadowRoot ? `${selector(root.host)} >>> ` : "") + steps.join(" > ");
}

function selectorStep(element) {
  // A form's `id` and `children` are its fields, if it has any of those names.
  const id = element.getAttribute("id") ?? "";
  const classes = [...element.classList].filter((name) => PLAIN_NAME.test(name) && !GENERATED_CLASS.test(name)).slice(0, 2);
  const tag = PLAIN_NAME.test(element.localName) ? element.localName : "*";
  const step = PLAIN_NAME.test(id) ? `${tag}#${id}` : [tag, ...classes].join(".");
  const siblings = [...element.parentNode.childNodes].filter((node) => node.localName === element.localName);
  const isAmbiguous = siblings.some((other) => other !== element && other.matches(step));
  return isAmbiguous ? `${step}:nth-of-type(${siblings.indexOf(element) + 1})` : step;
}

// `rect` is null for what has no place on the page. The last argument is the finding's `Traits`.
function finding(kind, element, detail, rect, { cause = "", text = "", pixels = 0 }) {
  const shown = intersect(rect ?? NOWHERE, { ...SCREEN, bottom: input.height });
  const [x, y] = [Math.floor(shown.left), Math.floor(shown.top)];
  const area = hasArea(shown)
    ? { x, y, width: Math.ceil(shown.right) - x, height: Math.ceil(shown.bottom) - y }
    : null;
  const isOutside = !area && rect && hasArea(rect);
  const place = isOutside ? `; it lies outside the picture, at x=${Math.round(rect.left)}, y=${Math.round(rect.top)}` : "";
  const traits = { cause, text: text && quote(text), pixels: Math.round(pixels) };
  return { kind, element: selector(element), detail: detail + place, area, traits };
}

function nameAndSize({ element, rect }, side) {
  const [size, word] = SIDEWAYS.includes(side) ? [widthOf(rect), "wide"] : [heightOf(rect), "high"];
  return `${selector(element)} (${Math.round(size)}px ${word})`;
}
