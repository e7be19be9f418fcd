// Runs before the page's own scripts, and gives them the same random numbers on every visit.

(() => {
  // The Park-Miller generator.
  const MODULUS = 2 ** 31 - 1;
  let state = 123456789;
  Math.random = () => (state = (state * 48271) % MODULUS) / MODULUS;
})();
