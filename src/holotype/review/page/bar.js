// The top of the page: views, filters and counts.

import { call } from "./api.js";
import { $, count, element } from "./dom.js";
import { state } from "./state.js";

const MODES = ["single", "species", "unknowns"];
const OPEN = ["uncertain", "unknown", "identified"];
const KINDS = [null, ...OPEN, "decided", "error"];
const TITLES = {
  uncertain: "Uncertain",
  unknown: "Unknown",
  identified: "Identified",
  decided: "Decided",
  error: "Unreadable",
};

let change;

export const tally = (counts, kind) =>
  kind ? counts[kind] : OPEN.reduce((sum, each) => sum + counts[each], 0);

// `onChange` is given a function that changes the state.
export function setUpBar(onChange) {
  change = onChange;
  for (const button of $("#modes").children) {
    button.onclick = () => change(() => (state.mode = button.dataset.mode));
  }
  $("#kinds").append(...KINDS.map(chip));
  $("#progress").append(
    ...KINDS.slice(1)
      .reverse()
      .map((kind) => element("span", { className: kind })),
  );
  $("#species").onchange = ({ target }) => {
    const species = target.selectedOptions[0].species;
    target.blur();
    change(() => (state.filter.species = species));
  };
  $("#path").oninput = ({ target }) => change(() => (state.filter.path = target.value));
  $("#path").onkeydown = (event) => {
    if (!["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.target.blur();
  };
}

export async function refreshBar() {
  state.summary = await call("summary");
  const { table, counts, lessons, notices } = state.summary;
  document.title = `${table} · Holotype review`;
  $("#table").textContent = table;
  $("#save").hidden = !lessons;
  $("#save").download = `${table.replace(/\.[^.]*$/, "")}.holotype`;
  $("#learning").textContent = learningText(state.summary);
  showNotices(notices);

  for (const button of $("#modes").children) button.ariaPressed = String(button.dataset.mode === state.mode);
  for (const button of $("#kinds").children) {
    const chosen = state.mode === "unknowns" ? "unknown" : state.filter.kind;
    button.ariaPressed = String(button.kind === chosen);
    button.hidden = !isOffered(button.kind);
    button.lastChild.textContent = tally(counts, button.kind).toLocaleString("en");
  }
  for (const part of $("#progress").children) part.style.flexGrow = counts[part.className];
  if (document.activeElement !== $("#species")) drawSpecies();
}

export function showNotices(notices) {
  if (notices.join("") === $("#notices").textContent) return;
  $("#notices").replaceChildren(...notices.map((notice) => element("p", {}, notice)));
}

const after = (current, all) => all[(all.indexOf(current) + 1) % all.length];

export const nextMode = () => change(() => (state.mode = after(state.mode, MODES)));
export const nextKind = () => change(() => chooseKind(after(state.filter.kind, KINDS.filter(isOffered))));

function chooseKind(kind) {
  state.filter.kind = kind;
  if (state.mode === "unknowns") state.mode = "single";
}

const isOffered = (kind) => kind !== "error" || state.summary.counts.error > 0;

function chip(kind) {
  const properties = { kind, className: kind ?? "", onclick: () => change(() => chooseKind(kind)) };
  return element("button", properties, TITLES[kind] ?? "To do", element("b"));
}

function drawSpecies() {
  const { kind, species: chosen } = state.filter;
  const options = state.summary.species.map(({ name, counts }) => {
    return element(
      "option",
      { species: name, selected: name === chosen },
      `${name} (${tally(counts, kind)})`,
    );
  });
  $("#species").replaceChildren(element("option", { species: null }, "All species"), ...options);
  $("#species").disabled = state.mode === "unknowns";
}

function learningText({ lessons, reading, behind }) {
  if (lessons === null) return "Decisions are saved, but do not teach this model";
  if (behind) return `${reading ? "Reading" : "Scoring"} ${count(behind, "more photo")}…`;
  return lessons ? `Learned from ${count(lessons, "photo")}` : "";
}
