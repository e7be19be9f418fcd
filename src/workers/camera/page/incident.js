// Places console errors and requests on the page.

// `incidents` is the camera's record of the console and the network.
function incidentFindings(incidents, { boxes }) {
  const askers = new Map();
  for (const element of document.querySelectorAll("[src], [srcset], link[href], [poster], object[data]")) {
    const urls = [element.currentSrc, element.src, element.href, element.poster, element.data];
    for (const url of urls.filter((url) => url && typeof url === "string")) {
      if (!askers.has(withoutFragment(url))) askers.set(withoutFragment(url), element);
    }
  }
  const findings = [];
  for (const { kind, url, detail, cause } of incidents) {
    const element = askers.get(url) ?? (url ? paintedWith(url, boxes) : null);
    // The browser looks for this one of its own accord.
    if (!element && url?.endsWith("/favicon.ico")) continue;
    const rect = element?.checkVisibility() ? element.getBoundingClientRect() : null;
    findings.push(finding(kind, element ?? document.documentElement, detail, rect, { cause }));
  }
  return findings;
}

const withoutFragment = (url) => url.split("#")[0];

function paintedWith(url, boxes) {
  return boxes.find(({ style }) => style.backgroundImage.includes(url))?.element;
}
