// Runs before the page's own scripts, and takes chance and slow timers out of what they draw.

(() => {
  // The Park-Miller generator.
  const MODULUS = 2 ** 31 - 1;
  let state = 123456789;
  Math.random = () => (state = (state * 48271) % MODULUS) / MODULUS;

  // Slower timers turn carousels and dismiss toasts, before the picture or after it as the
  // machine's load has it. They are held, except while the camera is waiting for something.
  const SLOW_INTERVAL_MS = 1000;
  const SLOW_TIMEOUT_MS = 2000;
  let held = true;
  addEventListener("photofinish:release", () => (held = false));
  addEventListener("photofinish:hold", () => (held = true));

  const { setTimeout: once, setInterval: repeat, clearInterval: stop } = window;
  const isSlow = (action, delay, slow) => typeof action === "function" && delay >= slow;
  window.setInterval = (action, delay, ...rest) =>
    isSlow(action, delay, SLOW_INTERVAL_MS) ? repeat(() => held || action(...rest), delay) : repeat(action, delay, ...rest);
  window.setTimeout = (action, delay, ...rest) => {
    if (!isSlow(action, delay, SLOW_TIMEOUT_MS)) return once(action, delay, ...rest);
    // As an interval it tries again later, under the same id, which `clearTimeout` also takes.
    const id = repeat(() => {
      if (held) return;
      stop(id);
      action(...rest);
    }, delay);
    return id;
  };
})();
