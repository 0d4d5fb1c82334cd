// Fills the timeline's form from the stretches that are dragged or clicked on its charts. The form also works by itself.
const form = /** @type {HTMLFormElement} */ (document.querySelector("#stretch"));
const [first, last, offset] = ["from", "to", "offset"].map((key) => Number(form.dataset[key]));
/** A click chooses the minute around it. */
const minute = 60000;
const leastDragPixels = 4;

/** @typedef {{target: string, from: number, to: number}} Stretch in milliseconds since 1970 */
/** @type {Stretch[]} the latest two of one target, the earlier first */
let chosen = [];
/** @type {Stretch | null} */
let latest = null;

/** @param {string} name @param {string} value */
function fill(name, value) {
  /** @type {HTMLInputElement} */ (form.elements.namedItem(name)).value = value;
}

/** @param {number} instant @returns {string} it in the daemon's zone, which the browser's may not be */
function timeText(instant) {
  const zone = offset === 0 ? "UTC" : (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
  return `${new Date(instant + offset * 1000).toISOString().slice(0, 19).replace("T", " ")} ${zone}`;
}

/** @param {Stretch[]} stretches */
function draw(stretches) {
  for (const band of document.querySelectorAll(".band")) band.remove();
  stretches.forEach((stretch, at) => {
    const band = document.createElement("div");
    band.className = "band";
    band.textContent = stretches.length < 2 ? "" : ["base", "new"][at];
    band.style.left = `${(100 * (stretch.from - first)) / (last - first)}%`;
    band.style.width = `${(100 * (stretch.to - stretch.from)) / (last - first)}%`;
    document.querySelector(`.lanes[data-target="${CSS.escape(stretch.target)}"]`)?.append(band);
  });
}

/** @param {Stretch} stretch @returns {Stretch[]} it, with the one before if that is of the same target */
function paired(stretch) {
  return latest?.target === stretch.target ? [latest, stretch].sort((a, b) => a.from - b.from) : [stretch];
}

/** @param {Stretch} stretch */
function choose(stretch) {
  chosen = paired(stretch);
  latest = stretch;
  const [next, base] = [...chosen].reverse();
  fill("target", stretch.target);
  fill("from", timeText(next.from));
  fill("to", timeText(next.to));
  fill("base_from", base ? timeText(base.from) : "");
  fill("base_to", base ? timeText(base.to) : "");
  draw(chosen);
}

/** @param {HTMLElement} lanes */
function listen(lanes) {
  /** @type {number | null} where the pointer went down */
  let anchor = null;
  /** @param {number} from @param {number} to both in pixels @returns {Stretch} */
  const between = (from, to) => {
    const box = lanes.getBoundingClientRect();
    const [a, b] = [Math.min(from, to), Math.max(from, to)].map((x) => first + (last - first) * Math.min(Math.max((x - box.left) / box.width, 0), 1));
    const margin = Math.abs(to - from) < leastDragPixels ? minute / 2 : 0;
    return { target: lanes.dataset.target ?? "", from: Math.max(first, a - margin), to: Math.min(last, Math.max(b + margin, a + 1000)) };
  };
  lanes.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    anchor = event.clientX;
    lanes.setPointerCapture(event.pointerId);
  });
  lanes.addEventListener("pointermove", (event) => {
    if (anchor !== null) draw(paired(between(anchor, event.clientX)));
  });
  lanes.addEventListener("pointerup", (event) => {
    if (anchor !== null) choose(between(anchor, event.clientX));
    anchor = null;
  });
  lanes.addEventListener("pointercancel", () => {
    anchor = null;
    draw(chosen);
  });
}

for (const lanes of document.querySelectorAll(".lanes")) listen(/** @type {HTMLElement} */ (lanes));
form.addEventListener("reset", () => {
  [chosen, latest] = [[], null];
  draw(chosen);
});
