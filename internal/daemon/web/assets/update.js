// Keeps the overview up to date without a reload, which would drop the focus and the selection.

const pauseMilliseconds = 5000;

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

async function update() {
  const reply = await fetch(location.href).catch(() => null);
  // The browser then shows what is wrong: the form for the token, or that the daemon is gone.
  if (!reply?.ok) return location.reload();
  const fresh = new DOMParser().parseFromString(await reply.text().catch(() => ""), "text/html").querySelector("main");
  if (fresh) adopt(fresh);
  setTimeout(update, pauseMilliseconds);
}

setTimeout(update, pauseMilliseconds);
