import react from "@vitejs/plugin-react";

// The packages are shared between checkouts, and the cache is not.
export default { plugins: [react()], cacheDir: ".cache", server: { host: "127.0.0.1", strictPort: true } };
