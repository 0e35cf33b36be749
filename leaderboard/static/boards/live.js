// Keeps the page live by fetching its own address again. Everything else works without this script.
import { morph } from "./morph.js";

const TIMEOUT_MS = 10_000;
const TIMES = {
  day: { dateStyle: "medium" },
  minute: { dateStyle: "medium", timeStyle: "short" },
  moment: { dateStyle: "medium", timeStyle: "medium" },
};
const page = document.getElementById("page");
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
let timer;
let newest = 0; // Numbers the requests, so that a slow reply cannot replace a later one.
let paused = false;
let failures = 0;

function schedule() {
  clearTimeout(timer);
  if (!page.dataset.refresh || paused || document.hidden) return;
  timer = setTimeout(refresh, 1000 * Math.min(page.dataset.refresh * (1 + failures / 2), 15));
}

async function fetchPage() {
  try {
    const reply = await fetch(location.href, { credentials: "same-origin", signal: AbortSignal.timeout(TIMEOUT_MS) });
    // The ranks in hand are better than none, as long as the page says that they are not live.
    if (reply.status >= 500) return null;
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    return fresh.getElementById("page") && fresh;
  } catch {
    return null;
  }
}

async function refresh({ moved = false } = {}) {
  clearTimeout(timer);
  const request = ++newest;
  const fresh = await fetchPage();
  if (request !== newest) return;
  if (!fresh && moved) return location.reload();
  failures = fresh ? 0 : failures + 1;
  if (fresh && (moved || !paused)) show(fresh, !moved && !reducedMotion.matches);
  showConnection();
  schedule();
}

function show(fresh, animated) {
  const focused = document.activeElement;
  const links = () => [...page.querySelectorAll("[data-player] a")];
  const place = focused.id === "more" ? links().length : links().indexOf(focused);
  const before = new Map(players().map((row) => [identity(row), { ...row.dataset, ...corner(row) }]));
  localize(fresh);
  document.title = fresh.title;
  morph(page, fresh.getElementById("page"));
  keepBoard();
  if (!focused.isConnected) {
    const successor = document.getElementById(focused.id) ?? links()[place] ?? document.getElementById("standings");
    successor?.focus({ preventScroll: true });
  }
  if (animated) players().forEach((row) => animate(row, before.get(identity(row))));
}

// The server picks a board for an address that names none, and might pick another one next time.
function keepBoard() {
  const address = new URL(location);
  if (!page.dataset.board || address.searchParams.get("board_id")) return;
  address.searchParams.set("board_id", page.dataset.board);
  history.replaceState(null, "", address);
}

const players = () => [...page.querySelectorAll("[data-player]")];
// A player can be listed twice: in a cohort, and among the neighbours.
const identity = (row) => (row.closest("#cohort") ? "cohort/" : "") + row.dataset.player;
const corner = (row) => ({ parent: row.parentNode, x: row.offsetLeft, y: row.offsetTop });

function animate(row, old) {
  const now = corner(row);
  if (old?.parent === now.parent && (old.x !== now.x || old.y !== now.y)) {
    row.animate({ translate: [`${old.x - now.x}px ${old.y - now.y}px`, "0 0"] }, { duration: 450, easing: "ease-out" });
  }
  if (old?.score !== row.dataset.score) {
    row.animate([{ backgroundColor: "rgb(125 137 255 / 30%)", offset: 0 }], 1500);
  }
}

function showConnection() {
  const held = document.getElementById("held");
  const pause = document.getElementById("pause");
  if (held) {
    held.textContent = paused ? "Paused" : "Reconnecting";
    held.hidden = !page.dataset.version || (!paused && !failures);
  }
  if (pause) {
    pause.textContent = paused ? "Resume updates" : "Pause updates";
    pause.hidden = false;
  }
}

function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, TIMES[time.dataset.style]);
  }
}

function go(address) {
  history.pushState(null, "", address);
  refresh({ moved: true });
}

page.addEventListener("click", (event) => {
  if (event.target.id === "pause") {
    paused = !paused;
    showConnection();
    paused ? schedule() : refresh();
  } else if (event.target.id === "to-amendment") {
    event.preventDefault(); // A new entry in the history would reload the page.
    document.getElementById("amendment").scrollIntoView();
  } else if ("inPlace" in event.target.dataset && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(event.target.href);
  }
});
page.addEventListener("change", ({ target }) => {
  if (target.id !== "region") return;
  const chosen = new URLSearchParams([...new FormData(target.form)].filter(([, value]) => value)).toString();
  go(chosen ? `?${chosen}` : location.pathname);
});
// An avatar that does not load leaves the initial that lies under it.
page.addEventListener("error", ({ target }) => (target.hidden = true), true);
for (const image of page.querySelectorAll("img")) image.hidden = image.complete && !image.naturalWidth;
addEventListener("popstate", () => location.reload());
document.addEventListener("visibilitychange", () => (document.hidden || paused ? schedule() : refresh()));

localize(document);
keepBoard();
showConnection();
schedule();
