import { data } from "./data.js";
import { find } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showTimelines } from "./timeline.js";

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

function drawCanvases() {
  drawTimelines();
  flameGraph.draw();
}

if (viewMenu instanceof HTMLSelectElement) viewMenu.onchange = () => showView(viewMenu.value);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const view = target.closest("[data-show]")?.getAttribute("data-show");
  const cause = target.closest("[data-stacks]")?.getAttribute("data-stacks") ?? target.closest(".whole rect")?.getAttribute("data-cause");
  if (view) {
    showView(view);
    scrollTo(0, 0);
    find("article:not([hidden]) h1", HTMLElement).focus();
  } else if (cause) {
    flameGraph.showCause(cause);
  }
});

find("#theme", HTMLButtonElement).onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : systemIsDark.matches) ? "light" : "dark";
  drawCanvases();
};
systemIsDark.onchange = drawCanvases;

showView("0");
document.body.dataset.ready = "";
