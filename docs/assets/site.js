// What every page needs that only a browser knows: the site's address, and what does not fit.

const SITE = new URL("..", document.currentScript.src).href;
const SCROLLERS = ".claim, .formula, .value, .hypotheses, .definitions p, div.arithmatex, div.output, .md-typeset__scrollwrap, pre > code";
const SLACK = 4; // KaTeX's boxes overhang their ink by a few pixels.

function fillInAddress() {
  for (const code of document.querySelectorAll(".language-sh code")) {
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replace("THIS_SITE/", SITE);
  }
}

/** A phone shows no scroll bar, so that what is cut off would look complete. */
function cue(element) {
  element.classList.toggle("scrolls", element.scrollWidth > element.clientWidth + SLACK);
}

const resized = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => cue(target))));
const scrollers = () => document.querySelectorAll(`article :is(${SCROLLERS})`);
const watch = () => scrollers().forEach((element) => resized.observe(element));

fillInAddress();
watch();
// The theme wraps the tables later, and the checker adds formulas.
new MutationObserver(watch).observe(document.querySelector("article"), { childList: true, subtree: true });
document.fonts.addEventListener("loadingdone", () => scrollers().forEach(cue));
