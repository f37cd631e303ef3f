// Many photos at once: those that look like one species, or one group of unknowns.

import { offer } from "./actions.js";
import { call, photoAddress } from "./api.js";
import { tally } from "./bar.js";
import { $, count, element, percent, toast } from "./dom.js";
import { askName } from "./naming.js";
import { referencePictures } from "./panel.js";
import { queue, record, state, undo } from "./state.js";
import { commonActions, showDone, showSection } from "./view.js";
import { middleOf, zoom } from "./zoom.js";

// A page is what fits on the screen, so that nothing is confirmed unseen.
const PAGE = 18;
const FEW = 8; // So few get larger tiles.

let cards = [];
let species = null; // Null for a group of unknowns.
let ticked = new Set();
let cursor = 0;

export async function showGrid() {
  const page = await (state.mode === "unknowns" ? groupPage() : speciesPage());
  if (!page) return showDone(showGrid, [undoAction()]);
  const pictures = await Promise.all(page.cards.map(loadPicture));
  ({ cards, species } = page);
  ticked = new Set(cards.filter((card, index) => pictures[index] && (!species || card.kind !== "unknown")));
  cursor = 0;

  const references = cards[0].candidates.find((candidate) => candidate.species === species)?.references ?? [];
  $("#grid-title").textContent = species ?? "Unknowns that look alike";
  $("#grid-note").textContent = `${page.note} Untick any that do not belong.`;
  $("#grid-references").replaceChildren(...referencePictures(references));
  $("#tiles").replaceChildren(...cards.map((card, index) => tile(card, index, pictures[index])));
  $("#tiles").className = cards.length > FEW ? "" : "few";
  showSection("#grid");
  draw();
}

// Goes on with the species in hand while it has photos, and then with the others in turn.
async function speciesPage() {
  const { kind, species: only } = state.filter;
  const { species: all } = await call("summary");
  const names = all.filter(({ counts }) => tally(counts, kind)).map(({ name }) => name);
  const start = Math.max(
    all.findIndex(({ name }) => name === species),
    0,
  );
  const inTurn = [...all.slice(start), ...all.slice(0, start)]
    .map(({ name }) => name)
    .filter((name) => names.includes(name));
  for (const name of only ? [only] : inTurn) {
    const { cards, total } = await queue({ species: name, limit: PAGE, surestFirst: true });
    if (total)
      return {
        cards,
        species: name,
        note: `${cards.length} of ${total.toLocaleString("en")}, surest first.`,
      };
  }
  return null;
}

async function groupPage() {
  const request = { path: state.filter.path, skipped: [...state.skipped], limit: PAGE };
  const { cards, total, groups } = await call("unknowns", request);
  const note = `${cards.length} of ${total}. ${count(groups, "group")} to go, largest first.`;
  return total ? { cards, species: null, note } : null;
}

function loadPicture(card) {
  const picture = element("img", { src: photoAddress(card, "tile"), alt: card.name });
  return picture.decode().then(
    () => picture,
    () => null,
  );
}

function tile(card, index, picture) {
  const score = species && !card.verdict && percent(card.candidates[0].probability);
  const frames = card.frames.length > 1 && `burst of ${card.frames.length}`;
  const caption = element(
    "figcaption",
    { className: card.kind },
    [card.kind, score, frames].filter(Boolean).join(" · "),
  );
  const properties = { role: "checkbox", title: card.name, onclick: () => toggle((cursor = index)) };
  return element("figure", properties, picture ?? element("p", {}, `${card.name} cannot be shown`), caption);
}

function toggle(index) {
  if (!ticked.delete(cards[index])) ticked.add(cards[index]);
  draw();
}

function toggleAll() {
  ticked = new Set(ticked.size ? [] : cards);
  draw();
}

function move({ key }) {
  const columns = getComputedStyle($("#tiles")).gridTemplateColumns.split(" ").length;
  const to = cursor + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  if (to in cards) cursor = to;
  draw();
}

// A tile shows one frame of its burst. A frame that the model is sure is something else is not decided unseen.
const framesOf = (card) =>
  card.frames.filter(({ kind, label }) => kind !== "identified" || label === card.label);

async function answer(said) {
  if (!ticked.size) return toast("No photo is ticked");
  const frames = [...ticked].flatMap(framesOf).map(({ id, stamp }) => ({ id, stamp }));
  await record("decide", { frames, ...said }, cards);
  // What was left unticked waits in the one-by-one view.
  await skip(state.filter.kind === "decided" ? cards : cards.filter((card) => !ticked.has(card)));
}

async function skip(some) {
  for (const card of some) state.skipped.add(card.burst);
  await showGrid();
}

async function typeName(isNew) {
  const name = await askName({ isNew });
  if (name) await answer({ species: name });
}

function draw() {
  [...$("#tiles").children].forEach((figure, index) => {
    figure.ariaChecked = String(ticked.has(cards[index]));
    figure.classList.toggle("cursor", index === cursor);
  });
  const confirm = species
    ? { label: `Confirm ${ticked.size}`, run: () => answer({ species }) }
    : { label: `Name ${ticked.size}`, run: () => typeName(true) };
  offer([
    { keys: ["Enter"], primary: true, ...confirm },
    { keys: [" "], label: "Tick", instant: true, run: () => toggle(cursor) },
    { keys: ["a"], label: ticked.size ? "None" : "All", instant: true, run: toggleAll },
    { keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], quiet: true, instant: true, run: move },
    { keys: ["t", "/"], label: "Type a name", run: () => typeName(false) },
    { keys: ["n"], label: "New species", run: () => typeName(true) },
    { keys: ["x"], label: "Unknown", run: () => answer({ verdict: "unknown" }) },
    { keys: ["0"], label: "Nothing there", run: () => answer({ verdict: "nothing" }) },
    {
      keys: ["z"],
      label: "Zoom",
      run: () => zoom(photoAddress(cards[cursor], "full"), middleOf(cards[cursor])),
    },
    { keys: ["s"], label: "Skip", run: () => skip(cards) },
    undoAction(),
    ...commonActions(),
  ]);
}

function undoAction() {
  async function run() {
    const [undone] = await undo();
    species = undone?.label ?? species;
    await showGrid();
  }
  return { keys: ["u"], label: "Undo", run };
}
