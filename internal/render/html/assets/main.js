import { colorOf, data } from "./data.js";
import { find } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showTimelines } from "./timeline.js";
import { flameWithin } from "./window.js";

const themeKey = "lull-theme";
const chosenTheme = storage()?.getItem(themeKey);
if (chosenTheme) document.documentElement.dataset.theme = chosenTheme;

const timelines = showTimelines(data.timelines ?? [], showStacks);
const flameGraph = new FlameGraph();
const viewMenu = document.querySelector("select#view");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

let shownView = "0";

/** Draws the stacks of the chosen windows, or else those of the view. */
function showStacks() {
  const [flame] = data.flames;
  const windows = timelines.windows();
  const cut = flame && windows.some((window) => !window.isWhole);
  flameGraph.show(cut ? flameWithin(flame, windows) : data.flames[Number(shownView)]);
  find("#flame-window", HTMLElement).textContent = cut ? `, in the ${windows.length === 1 ? `${windows[0].timeline.side} window` : "windows"}` : "";
}

/**
 * Shows the facts of one root, and returns them if it has any.
 * @param {string} root
 */
function showFacts(root) {
  for (const facts of document.querySelectorAll("[data-facts]")) facts.toggleAttribute("hidden", facts.getAttribute("data-facts") !== `${shownView} ${root}`);
  return document.querySelector("[data-facts]:not([hidden])");
}

/** @param {Element} button */
function showRoot(button) {
  // A root of the answer is of the whole view, and may have no time in a window.
  if (!button.closest("#timeline")) timelines.selectAll();
  const root = button.getAttribute("data-root") ?? "";
  const facts = showFacts(root);
  if (facts instanceof HTMLElement) facts.focus({ preventScroll: true });
  flameGraph.showRoot(Number(root));
  (facts ?? flameGraph.section).scrollIntoView();
}

/** @param {string} index */
function showView(index) {
  shownView = index;
  showFacts("");
  for (const part of document.querySelectorAll("[data-view]")) part.toggleAttribute("hidden", part.getAttribute("data-view") !== index);
  for (const row of document.querySelectorAll("[data-show]")) row.ariaCurrent = String(row.getAttribute("data-show") === index);
  if (viewMenu instanceof HTMLSelectElement) viewMenu.value = index;
  timelines.selectAll();
}

/** Shows the view that the address names, so that Back, a reload and a link keep it. */
function showAddressedView() {
  const index = Number(/^#view-(\d+)$/.exec(location.hash)?.[1] ?? 0);
  showView(String(index < data.flames.length ? index : 0));
}

/** @param {string} index */
function chooseView(index) {
  location.hash = `view-${index}`;
  showView(index);
}

/** A browser may refuse storage, and the page then forgets its theme. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function drawCanvases() {
  timelines.draw();
  flameGraph.draw();
}

if (viewMenu instanceof HTMLSelectElement) viewMenu.onchange = () => chooseView(viewMenu.value);
addEventListener("hashchange", showAddressedView);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const view = target.closest("[data-show]")?.getAttribute("data-show");
  const root = target.closest("[data-root]");
  if (view) {
    chooseView(view);
    scrollTo(0, 0);
    find("article:not([hidden]) h1", HTMLElement).focus();
  } else if (root) {
    showRoot(root);
  }
});

find("#theme", HTMLButtonElement).onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : systemIsDark.matches) ? "light" : "dark";
  storage()?.setItem(themeKey, dataset.theme);
  drawCanvases();
};
systemIsDark.onchange = drawCanvases;

for (const root of document.querySelectorAll("[data-root]")) {
  if (root instanceof HTMLElement) root.style.setProperty("--cause", colorOf(Number(root.dataset.root)));
}
showAddressedView();
document.body.dataset.ready = "";
