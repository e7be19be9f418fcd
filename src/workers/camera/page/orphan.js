// Finds words that are broken so that their last one or two characters stand alone.

const MAX_STRANDED = 2;
// A run without a place to break. These scripts may break between any two characters.
const WORD = /[^\s\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\uff00-\uffef]{4,}/gu;
const INVITES_BREAK = /[\p{Pd}\u200b]/u;

function orphanFindings({ texts }) {
  const orphans = texts.filter(mayBreakWords).map(firstOrphan).filter(Boolean);
  return orphans.slice(0, MAX_FINDINGS).map(({ element, word, tail, rect }) => {
    const detail = `${quote(word)} is broken so that ${quote(tail)} stands alone on the next line`;
    return finding("orphan", element, detail, rect, { text: word });
  });
}

function mayBreakWords({ box: { element, style }, lines }) {
  const breaks = style.overflowWrap !== "normal" || style.wordBreak.startsWith("break") || style.lineBreak === "anywhere";
  return breaks && lines.length > 1 && style.writingMode === "horizontal-tb" && !element.closest("pre");
}

function firstOrphan({ node, box, fontHeight }) {
  const range = new Range();
  const rectsOf = (start, end) => {
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((rect) => rect.width > 0);
  };
  const isWrapped = (rects) => rects.length > 1 && rects.at(-1).top - rects[0].top > fontHeight / 2;
  for (const { 0: word, index } of node.data.matchAll(WORD)) {
    const end = index + word.length;
    if (!isWrapped(rectsOf(index, end))) continue;
    const letters = [...new Intl.Segmenter().segment(word.slice(-40))].map((each) => each.segment);
    for (let count = 1; count <= MAX_STRANDED && count < letters.length; count++) {
      const [before, tail] = [letters.at(-count - 1), letters.slice(-count).join("")];
      const rects = rectsOf(end - tail.length - before.length, end);
      if (!isWrapped(rects)) continue;
      // The hyphen that one of these draws counts as part of the letter after it.
      const hasSoftHyphen = letters.slice(-count - 2).includes("\u00ad");
      const hyphenated = INVITES_BREAK.test(before) || hasSoftHyphen || (box.style.hyphens === "auto" && count > 1 && /^\p{L}+$/u.test(word));
      // With `break-all` the author asks for every line to be filled.
      const runsOn = box.style.wordBreak === "break-all" && node.data.slice(end).trim();
      const rect = intersect(rects.at(-1), box.innerClip);
      if (!hyphenated && !runsOn && hasArea(rect)) return { element: box.element, word, tail, rect };
      break;
    }
  }
  return null;
}
