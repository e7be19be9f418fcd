// Brings the page to rest, and returns whether its DOM stayed unchanged since the last run.

// Fonts and images that take longer than this are waited for again on the next run.
const ASSET_WAIT_MS = 1000;
// Several frames, so that an animation driven by a script shows itself.
const PAUSE_MS = 100;
const STYLE = `
  *, *::before, *::after { caret-color: transparent !important; }
  progress:indeterminate { appearance: none !important; }
  astro-dev-toolbar, nextjs-portal, vercel-live-feedback, #__next-build-watcher,
  #nuxt-devtools-container, #__vue-devtools-container__, #svelte-inspector-host,
  .tsqd-parent-container, .TanStackRouterDevtools, #djDebug, #__bs_notify__, .sf-toolbar,
  .phpdebugbar, .profiler-results { display: none !important; }`;

// Lasts as long as the document, and is out of the page's reach.
const state = (globalThis.settled ??= firstState());

function firstState() {
  // Unlike a <style> element, this sheet passes any content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const observer = new MutationObserver(() => (state.changed = true));
  const clickable = new WeakSet();
  addEventListener("photofinish:clickable", (event) => clickable.add(event.target), true);
  return { sheet, observer, clickable, changed: false, looping: new WeakSet() };
}

function* roots(root) {
  yield root;
  for (const element of root.querySelectorAll("*")) {
    if (element.shadowRoot) yield* roots(element.shadowRoot);
  }
}

function endAnimations(root) {
  for (const animation of root.getAnimations()) {
    // Paused and scroll-driven animations are already still.
    if (animation.playState !== "running" || animation.timeline !== document.timeline) continue;
    if (animation.playbackRate && Number.isFinite(animation.effect.getComputedTiming().endTime)) {
      animation.finish();
    } else {
      if (!animation.effect.pseudoElement) state.looping.add(animation.effect.target);
      animation.cancel();
    }
  }
}

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const assets = [document.fonts.ready];
for (const root of roots(document)) {
  if (!root.adoptedStyleSheets.includes(state.sheet)) root.adoptedStyleSheets.push(state.sheet);
  for (const image of root.querySelectorAll("img")) {
    // Images below the fold are measured too.
    if (image.loading === "lazy") image.loading = "eager";
    if (!image.complete) assets.push(image.decode());
  }
  for (const video of root.querySelectorAll("video")) {
    video.pause();
    if (video.currentTime) video.currentTime = 0;
  }
  for (const drawing of root.querySelectorAll("svg:has(animate, animateTransform, animateMotion)")) {
    drawing.pauseAnimations();
    drawing.setCurrentTime(0);
  }
  endAnimations(root);
  state.observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}
await Promise.race([Promise.allSettled(assets), pause(ASSET_WAIT_MS)]);
await pause(PAUSE_MS);
// One animation's end often starts the next.
for (const root of roots(document)) endAnimations(root);

const unchanged = !state.changed;
state.changed = false;
return unchanged;
