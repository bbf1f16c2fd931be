// The checker's page. Python runs in worker.js, which is not loaded until there is work for it.

const MAX_LENGTH = 1_000_000;
const MAX_FILE = 20_000_000; // A notebook is mostly its plots.
const MAX_LINK = 30_000;

const root = document.getElementById("checker");
const find = (selector) => root.querySelector(selector);
const [text, format, file, link] = ["#notes", "#format", "#file", "#link"].map(find);
const [status, bar, report] = [".status", "progress", ".report"].map(find);
const [checkButton, stopButton] = ["[name=check]", "[name=stop]"].map(find);

let worker = null;
let onAnswer = null; // Set while the worker is busy.

function say(words, isTrouble = false) {
  status.textContent = words;
  status.classList.toggle("trouble", isTrouble);
}

function setTask(task) {
  onAnswer = task;
  checkButton.hidden = Boolean(task);
  stopButton.hidden = bar.hidden = !task;
  bar.removeAttribute("value");
}

function stop(words, isTrouble) {
  worker?.terminate();
  worker = null;
  setTask(null);
  say(words, isTrouble);
}

const fail = (cause) => stop(`The checker failed, through no fault of your notes: ${cause}. Press Check to try again.`, true);

function receive({ data: { progress, isReady, answer, failure } }) {
  if (!onAnswer) return;
  if (progress < 1) {
    bar.value = progress;
  } else if (progress || isReady) {
    bar.removeAttribute("value");
    say(isReady ? "Checking…" : "Starting Python…");
  } else if (failure) {
    fail(failure);
  } else {
    const task = onAnswer;
    setTask(null);
    if (answer.error) say(answer.error, true);
    else task(answer);
  }
}

function ask(request, task) {
  if (onAnswer) stop("");
  report.replaceChildren();
  say(worker ? "Checking…" : "Loading the checker…");
  if (!worker) {
    worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = receive;
    worker.onerror = (event) => fail(event.message ?? "it did not load");
  }
  setTask(task);
  worker.postMessage(request);
}

function showLine(number) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0);
  text.setSelectionRange(start, start);
  text.focus();
  text.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
}

function check() {
  const [notes, name] = [text.value, format.value];
  if (!notes.trim()) return say("Type or paste some notes first, or choose an example.", true);
  if (notes.length > MAX_LENGTH && !/\.ipynb$/i.test(name)) {
    return say(`This page takes up to ${MAX_LENGTH.toLocaleString("en")} characters. Use provenfit check for more.`, true);
  }
  const drawing = import("./marks.js");
  ask({ name, text: notes }, async (answer) => {
    const { marked } = await drawing;
    report.replaceChildren(...marked(answer, notes, showLine));
    report.classList.remove("stale");
    say(answer.summary);
    if (notes !== text.value) outdate();
    else status.scrollIntoView({ block: "nearest" });
  });
}

/** A verdict must not seem to be on text that it has not seen. */
function outdate() {
  link.hidden = true;
  if (!report.children.length) return;
  report.classList.add("stale");
  say("The notes have changed. Press Check again.");
}

function fill(notes, name) {
  if (![...format.options].some(({ value }) => value === name)) format.add(new Option(name, name));
  [text.value, format.value] = [notes, name];
  link.hidden = true;
  report.replaceChildren();
}

function followLink() {
  const shared = new URLSearchParams(location.hash.slice(1));
  if (!shared.has("text")) return;
  if (onAnswer) stop("");
  fill(shared.get("text"), shared.get("name") || "notes.md");
  say("Press Check to see each step marked.");
  // Otherwise a reload, or Back, would put the link's text in the place of the reader's edits.
  history.replaceState(null, "", location.pathname);
}

async function share() {
  const address = new URL(location.pathname, location);
  address.hash = new URLSearchParams({ name: format.value, text: text.value });
  if (address.href.length > MAX_LINK) return say("These notes are too long for a link. Share the file, or a part of it.", true);
  Object.assign(link, { value: address.href, hidden: false }).select();
  await navigator.clipboard?.writeText(link.value).catch(() => {}); // If that is not allowed, the link is selected.
}

async function openFile() {
  const [chosen] = file.files;
  if (!chosen) return;
  const bytes = chosen.size > MAX_FILE ? null : new Uint8Array(await chosen.arrayBuffer());
  file.value = "";
  if (!bytes) return say(`${chosen.name} is over this page's limit of ${MAX_FILE / 1e6} MB. Use provenfit check.`, true);
  ask({ name: chosen.name, bytes }, (answer) => {
    fill(answer.text, chosen.name);
    check();
  });
}

checkButton.onclick = check;
stopButton.onclick = () => stop("Stopped.");
find("[name=share]").onclick = share;
find("[name=open]").onclick = () => file.click();
file.onchange = openFile;
text.oninput = format.onchange = outdate;
text.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !onAnswer) check();
};
for (const example of root.querySelectorAll("[data-notes]")) {
  example.onclick = () => {
    fill(example.dataset.notes, "notes.md");
    if (worker) check();
    else say("Press Check to see each step marked.");
  };
}
addEventListener("hashchange", followLink);
followLink();
