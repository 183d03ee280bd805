// Mends the theme for a reader who follows a link, prints, downloads or uses the keyboard.

// Every folded box in the book is a <details>.
function unfoldAnchor() {
  const target = document.querySelector(":target");
  let box;
  while ((box = target?.closest("details:not([open])"))) {
    box.open = true;
    target.scrollIntoView();
  }
}

function prepareToPrint() {
  const root = document.documentElement;
  const theme = root.dataset.theme;
  const boxes = document.querySelectorAll("article details:not([open], .hide)");
  const restore = () => {
    root.dataset.theme = theme;
    for (const box of boxes) box.open = false;
  };
  root.dataset.theme = "light";
  for (const box of boxes) box.open = true;
  window.addEventListener("afterprint", restore, { once: true });
}

// A displayed formula is a Tab stop only while it is too wide, so that the arrow keys can scroll it.
function watchWideFormulas() {
  const observer = new ResizeObserver((changes) => {
    for (const { target } of changes) target.tabIndex = target.scrollWidth > target.clientWidth ? 0 : -1;
  });
  document.querySelectorAll("div.math mjx-container").forEach((formula) => observer.observe(formula));
}

// A browser may break a line between a formula and its comma. In a table that helps it to fit.
function keepPunctuationWithFormulas() {
  for (const formula of document.querySelectorAll("article span.math:not(table *)")) {
    const next = formula.nextSibling;
    const mark = next?.nodeValue?.match(/^([.,:;?)]+|-th)/)?.[0];
    if (!mark) continue;
    const pair = Object.assign(document.createElement("span"), { className: "unbroken" });
    formula.replaceWith(pair);
    pair.append(formula, mark);
    next.nodeValue = next.nodeValue.slice(mark.length);
  }
}

// From file:// a browser shows a linked file and will not save it, but it does run a script.
// book/_ext/offline.py writes one beside each source, which calls saveSource.
function mendDownloadButton() {
  const link = document.querySelector("a.btn-download-source-button");
  if (!link) return;
  link.download = link.pathname.split("/").pop();
  if (location.protocol !== "file:") return;
  window.saveSource = (text) => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: link.download }).click();
  };
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  });
}

window.addEventListener("beforeprint", prepareToPrint);
window.addEventListener("hashchange", unfoldAnchor);
// A second click on the same link changes no hash.
window.addEventListener("click", (event) => event.target.closest("a[href*='#']") && setTimeout(unfoldAnchor));
document.addEventListener("DOMContentLoaded", mendDownloadButton);
document.addEventListener("DOMContentLoaded", keepPunctuationWithFormulas);
window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise; // formulas change the height of all that is above the anchor
  unfoldAnchor();
  watchWideFormulas();
});
