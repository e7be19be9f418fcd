// Runs among the page's own scripts, where alone their listeners can be seen, and points out to
// settle.js each element that takes clicks.

for (const element of document.querySelectorAll("body *")) {
  if (getEventListeners(element).click) element.dispatchEvent(new Event("photofinish:clickable"));
}
