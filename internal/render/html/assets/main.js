import { data } from "./data.js";
import { find } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showTimelines } from "./timeline.js";

const themeKey = "lull-theme";
const chosenTheme = storage()?.getItem(themeKey);
if (chosenTheme) document.documentElement.dataset.theme = chosenTheme;

const drawTimelines = showTimelines(data.timelines ?? []);
const flameGraph = new FlameGraph();
const viewMenu = document.querySelector("select#view");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} index */
function showView(index) {
  for (const part of document.querySelectorAll("[data-view]")) part.toggleAttribute("hidden", part.getAttribute("data-view") !== index);
  for (const row of document.querySelectorAll("[data-show]")) row.ariaCurrent = String(row.getAttribute("data-show") === index);
  if (viewMenu instanceof HTMLSelectElement) viewMenu.value = index;
  flameGraph.show(data.flames[Number(index)]);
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
  drawTimelines();
  flameGraph.draw();
}

if (viewMenu instanceof HTMLSelectElement) viewMenu.onchange = () => chooseView(viewMenu.value);
addEventListener("hashchange", showAddressedView);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const view = target.closest("[data-show]")?.getAttribute("data-show");
  const cause = target.closest("[data-stacks]")?.getAttribute("data-stacks") ?? target.closest(".whole rect")?.getAttribute("data-cause");
  if (view) {
    chooseView(view);
    scrollTo(0, 0);
    find("article:not([hidden]) h1", HTMLElement).focus();
  } else if (cause) {
    flameGraph.showCause(cause);
  }
});

find("#theme", HTMLButtonElement).onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : systemIsDark.matches) ? "light" : "dark";
  storage()?.setItem(themeKey, dataset.theme);
  drawCanvases();
};
systemIsDark.onchange = drawCanvases;

showAddressedView();
document.body.dataset.ready = "";
