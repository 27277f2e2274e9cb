// A revision's text and its comments on lines of the diff. They stay in this tab until the server has them.

const key = `comments on ${document.body.dataset.address}`;
const draftKey = `revision of ${document.body.dataset.address}`;

// The server answers with a new action, or with a refusal that shows all of it again as text.
const isNewAction = location.search.includes("action=") && location.search !== sessionStorage.sentFrom;
if ("sentFrom" in sessionStorage && (isNewAction || location.pathname.endsWith("/revise"))) {
  delete sessionStorage[key];
  delete sessionStorage[draftKey];
}
delete sessionStorage.sentFrom;

const comments = JSON.parse(sessionStorage[key] ?? "[]");
const draft = document.getElementById("revision");
if (draft && !draft.value) draft.value = sessionStorage[draftKey] ?? "";

document.addEventListener("input", ({ target }) => {
  if (target.id === "revision") sessionStorage[draftKey] = target.value;
});
document.addEventListener("submit", ({ target }) => {
  if (target.elements.comments) sessionStorage.sentFrom = location.search;
});

const written = () => comments.filter((comment) => comment.text.trim());
const fileOf = (comment) => [...document.querySelectorAll(".file")].find((file) => file.dataset.path === comment.file);

function placeOf(row) {
  const [old, now] = [...row.cells].map((cell) => Number(cell.textContent));
  return { line: now || old, removed: !now, quote: row.lastElementChild.textContent };
}

// Each of a run's diffs numbers its lines in its own way, so the text has to match too.
function isAt(comment, { line, removed, quote }) {
  return comment.line === line && comment.removed === removed && comment.quote === quote;
}

function save() {
  sessionStorage[key] = JSON.stringify(written());
  const form = document.getElementById("revision")?.form;
  if (!form) return;
  const count = written().length;
  form.elements.comments.value = sessionStorage[key];
  form.elements.text.required = !count;
  document.getElementById("comment-count").textContent = count ? ` (${count})` : "";
}

const boxes = new WeakMap();

function boxFor(comment) {
  if (boxes.has(comment)) return boxes.get(comment);
  const box = Object.assign(document.createElement("textarea"), { rows: 2, value: comment.text });
  box.ariaLabel = `Your comment on ${comment.file}${comment.line ? `, line ${comment.line}` : ""}`;
  box.placeholder = "What should change here? Send it with Revise.";
  box.addEventListener("input", () => ((comment.text = box.value), save()));
  boxes.set(comment, box);
  return box;
}

function draw(comment) {
  const file = fileOf(comment);
  const box = boxFor(comment);
  if (!file || box.isConnected) return;
  const row = [...file.querySelectorAll("tr:is(.add, .del, .same)")].find((one) => isAt(comment, placeOf(one)));
  if (!row) {
    file.firstElementChild.after(box);
    return;
  }
  const below = Object.assign(document.createElement("tr"), { className: "remark" });
  Object.assign(below.insertCell(), { colSpan: 3 }).append(box);
  row.after(below);
}

// After the diff has been drawn anew.
export function drawComments() {
  comments.forEach(draw);
  save();
}

// With no row, it is about the whole file.
export function commentOn(file, row) {
  if (!document.getElementById("revision")) return;
  const place = row ? placeOf(row) : { line: null, removed: false, quote: "" };
  let comment = comments.find((one) => one.file === file.dataset.path && isAt(one, place));
  if (!comment) comments.push((comment = { file: file.dataset.path, ...place, text: "" }));
  file.open = true;
  draw(comment);
  boxFor(comment).focus();
}
