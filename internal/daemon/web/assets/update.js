// Keeps the overview up to date without a reload, which would drop the focus and the selection.

const pauseMilliseconds = 5000;
const patienceMilliseconds = 4000;
let answered = new Date();

/** @param {Element} fresh the main element of a newer page */
function adopt(fresh) {
  const shown = document.querySelector("main");
  const link = document.activeElement?.getAttribute("href");
  if (!shown) return;
  // A card that has not changed stays, and keeps what is selected or scrolled in it.
  const cards = [...fresh.children];
  for (const old of [...shown.children]) {
    const at = cards.findIndex((card) => card.isEqualNode(old));
    if (at < 0) old.remove();
    else cards[at] = old;
  }
  cards.forEach((card, at) => {
    if (shown.children[at] !== card) shown.insertBefore(card, shown.children[at] ?? null);
  });
  if (document.activeElement !== document.body) return;
  [...shown.querySelectorAll("a")].find((other) => other.getAttribute("href") === link)?.focus({ preventScroll: true });
}

/** Says that what is shown is no longer the present. The next page that arrives replaces this too. */
function markStale() {
  if (document.querySelector(".stale")) return;
  const notice = document.createElement("p");
  notice.className = "card problem stale";
  notice.role = "alert";
  notice.textContent = `These figures are old: the daemon has not answered since ${answered.toLocaleTimeString()}.`;
  document.querySelector("main")?.prepend(notice);
}

async function update() {
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(patienceMilliseconds) });
    // The browser then shows what is wrong, such as the form for the token.
    if (!reply.ok) return location.reload();
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    if (fresh) adopt(fresh);
    answered = new Date();
  } catch {
    markStale();
  }
  setTimeout(update, pauseMilliseconds);
}

setTimeout(update, pauseMilliseconds);
