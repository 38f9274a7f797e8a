// Keeps a page up to date. It fetches the page again and changes only the nodes that differ, so
// scrolling, focus, selected text and opened details stay as they are.
"use strict";

const PAUSE_MS = 1000;
// A page that is slow to make is asked for less often, since the driver's process makes it.
const PAUSE_PER_BUSY_MS = 10;
const MAX_BUSY_MS = 3000;

function patch(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  const follows = old.hasAttribute("data-follow") && isAtEnd(old);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
  if (follows) old.scrollTop = old.scrollHeight;
}

// A child with an id is matched by it, and any other by its place among those of its tag.
function patchChildren(old, fresh) {
  const spare = Map.groupBy([...old.childNodes].reverse(), keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.pop(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    // Moving an element would lose its focus and selection, so text in its way is passed over.
    if (kept instanceof Element) while (!(next instanceof Element)) next = next.nextSibling;
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) patch(kept, node);
  }
}

function keyOf(node) {
  return `${node.nodeName}#${node.id ?? ""}`;
}

function isAtEnd(element) {
  return element.scrollHeight - element.scrollTop - element.clientHeight < 4;
}

async function refresh() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  patch(document.getElementById("page"), fresh.getElementById("page"));
  document.body.toggleAttribute("data-live", fresh.body.hasAttribute("data-live"));
}

async function keepUpToDate() {
  let busyMs = 0;
  while (document.body.hasAttribute("data-live")) {
    await new Promise((wake) => setTimeout(wake, Math.max(PAUSE_MS, busyMs * PAUSE_PER_BUSY_MS)));
    if (document.hidden) continue;
    const started = performance.now();
    const answered = await refresh().then(() => true, () => false);
    document.getElementById("offline").hidden = answered;
    busyMs = Math.min(performance.now() - started, MAX_BUSY_MS);
  }
}

for (const log of document.querySelectorAll("[data-follow]")) log.scrollTop = log.scrollHeight;
keepUpToDate();
