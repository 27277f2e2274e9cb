// The server draws everything. This keeps a page up to date, loads more of a diff, and adds keys.

import { commentOn, drawComments } from "./comments.js";

const page = document.body.dataset;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const log = document.querySelector(".log");
const base = document.querySelector("base");
const LOG_LINES = 2000;
const RETRY_MS = 1000;
const SETTLE_MS = 700;

async function fetched(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address}: ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Diffs

const nearby = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)),
  { rootMargin: "400px" },
);
const watchFiles = (within) => all('[data-load="file"]', within).forEach((link) => nearby.observe(link));

async function load(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const file = link.closest(".file");
    const fresh = (await fetched(link.href)).querySelector(".file");
    if (link.dataset.load === "file") {
      file.firstElementChild.replaceChildren(...fresh.firstElementChild.childNodes);
      link.replaceWith(...[...fresh.children].slice(1));
    } else {
      file.querySelector("tbody").append(...all("tr", fresh));
      link.replaceWith(...all("[data-load]", fresh));
    }
    drawComments();
  } catch {
    delete link.dataset.load; // As a plain link it leads to the reason.
  }
}

// Live parts

const drawn = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));

function redraw(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement;
  const kept = all("textarea[id], details[id], input[id]", part);
  drawn.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  for (const old of kept) {
    const now = document.getElementById(old.id);
    if (old.matches("details")) now?.toggleAttribute("open", old.open);
    else if (now) now.replaceWith(old);
    else if (old.matches("textarea") && old.value) showUnsent(old.value);
  }
  drawComments();
  if (focused) (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  watchFiles(part);
}

// The run has moved on, and takes this text no more.
function showUnsent(text) {
  const unsent = document.getElementById("unsent");
  unsent.lastElementChild.textContent = text;
  unsent.hidden = false;
}

const stamp = () => document.querySelector("[name=stamp]")?.value;

async function refresh() {
  const fresh = await fetched(page.address + location.search);
  const before = stamp();
  for (const part of all("[data-live]")) {
    const now = fresh.getElementById(part.id);
    if (now && now.innerHTML !== drawn.get(part.id)) redraw(part, now);
  }
  if (page.name === "run") document.getElementById("columns").className = fresh.getElementById("columns").className;
  if (stamp() !== before) {
    // A click that was meant for the old question must not answer the new one.
    const buttons = all("#answers button");
    buttons.forEach((button) => (button.disabled = true));
    setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLE_MS);
  }
}

function append({ html, place }) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const lines = log.firstElementChild;
  lines.insertAdjacentHTML("beforeend", html);
  if (lines.childElementCount > LOG_LINES) {
    [...lines.children].slice(1, -LOG_LINES).forEach((line) => line.remove());
    lines.firstElementChild.lastElementChild.textContent = "Earlier output is left out; reload to page back.";
  }
  page.place = place;
  if (atEnd) log.scrollTop = log.scrollHeight;
}

let source;
let retry;
let refreshed = Promise.resolve();

// A server that is started again has a new token. A tab that was opened with it left it in the storage of this origin,
// which, unlike a cookie, belongs to one port.
function followRestart() {
  const old = base.getAttribute("href");
  if (!localStorage.base || localStorage.base === old) return;
  base.setAttribute("href", localStorage.base);
  history.replaceState(history.state, "", location.href.replace(old, localStorage.base));
}

function listen() {
  source?.close();
  clearTimeout(retry);
  // A browser has only six connections for a server, so a hidden tab gives its own up.
  if (document.hidden || !page.address) return;
  const given = ["version", "name", "run", "place"].filter((name) => name in page).map((name) => [name, page[name]]);
  const offline = document.getElementById("offline");
  source = new EventSource(`events?${new URLSearchParams(given)}`);
  source.onopen = () => (offline.hidden = true);
  source.onerror = () => {
    source.close();
    retry = setTimeout(() => ((offline.hidden = false), followRestart(), listen()), RETRY_MS);
  };
  source.addEventListener("output", (event) => append(JSON.parse(event.data)));
  source.addEventListener("changed", (event) => {
    const { version } = JSON.parse(event.data);
    refreshed = refreshed.then(refresh).then(() => (page.version = version), console.warn);
  });
}

// Keys and clicks

function move(step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A comment on a line belongs to the revision's form.
  const form = target.form ?? (target.matches("textarea") && document.getElementById("revision")?.form);
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && form) {
    form.querySelector("button").click();
  } else if (key === "Escape") {
    const open = document.querySelector("#answers details[open]");
    if (open) open.open = false;
    open ? open.firstElementChild.focus() : target.blur();
  } else if (!target.matches("textarea, select, input:not([type=checkbox])") && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const control = all("[data-key]").find((one) => one.dataset.key === key);
    if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
    if (key === "c" && target.closest(".file")) {
      event.preventDefault();
      commentOn(target.closest(".file"));
    }
    if (!control) return;
    event.preventDefault();
    control.focus();
    control.click();
  }
});

document.addEventListener("click", (event) => {
  const number = event.target.closest("tr:is(.add, .del, .same) td:not(:last-child)");
  if (number) commentOn(number.closest(".file"), number.parentElement);
  const target = event.target.closest("[data-load], [data-fold], #theme, #answers summary, .skip");
  if (!target) return;
  if (target.id === "theme") {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = dark ? "light" : "dark";
    fetch("theme", { method: "POST", body: new URLSearchParams({ theme: root.theme }), keepalive: true });
  } else if (target.matches("[data-fold]")) {
    const open = !all(".file").some((file) => file.open);
    all(".file").forEach((file) => (file.open = open));
    target.textContent = open ? "Fold all" : "Unfold all";
  } else if (target.matches(".skip")) {
    event.preventDefault(); // With a base, a link to a fragment would leave this page.
    location.hash = "main";
  } else if (target.matches("summary")) {
    event.preventDefault();
    target.parentElement.open = !target.parentElement.open;
    target.parentElement.querySelector("textarea")?.focus();
  } else {
    event.preventDefault();
    load(target);
  }
});

// A second click on Start would pay for a second run.
document.addEventListener("submit", (event) => {
  event.submitter.disabled = true;
});
// The keyboard's place is kept with the entry in the history, so Back finds it.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-row]")) history.replaceState({ row: target.id }, "");
});
addEventListener("pageshow", () => {
  all("button").forEach((button) => (button.disabled = false));
  document.getElementById(history.state?.row)?.focus();
});
document.addEventListener("visibilitychange", listen);

// A refusal is drawn at the address of its form, which a reload must not send again.
if (page.address && location.pathname !== new URL(page.address, base.href).pathname) {
  history.replaceState(null, "", page.address);
}
localStorage.base = base.getAttribute("href");
if (log) log.scrollTop = log.scrollHeight;
watchFiles(document);
drawComments();
listen();
