// One photo at a time, beside its candidates.

import { attempt, offer } from "./actions.js";
import { call, photoAddress } from "./api.js";
import { $, toast } from "./dom.js";
import { askName } from "./naming.js";
import { showBurst, showCandidates, showStanding } from "./panel.js";
import { nudged, showBoxes, showPhoto, watchPointer } from "./stage.js";
import { describe, queue, record, state, undo } from "./state.js";
import { commonActions, showDone, showSection } from "./view.js";
import { middleOf, zoom } from "./zoom.js";

const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];

let card = null;
let isVisible = false;
let leftOut = new Set(); // Frames of the burst that the decision is not to cover.
let drawn = null; // A box that awaits its name: { box, isNew, isSet, candidates }.
const trail = []; // The ids of the cards before this one.

export async function showNext() {
  const { cards, total } = await queue({ limit: 3 });
  $("#left").textContent = `${total.toLocaleString("en")} left in this view`;
  if (!cards.length) {
    card = null;
    return showDone(showNext, [backAction(), undoAction()]);
  }
  await show(cards[0]);
  for (const later of cards.slice(1)) new Image().src = photoAddress(later, "screen");
}

export const showAgain = () => (card ? showById(card.id).catch(showNext) : showNext());

async function showById(id) {
  await show(await call("card", { id }));
}

async function show(next) {
  isVisible = await showPhoto(next);
  if (next.burst !== card?.burst) leftOut = new Set();
  leftOut.delete(next.id);
  card = next;
  drawn = null;
  watchPointer(card, {
    onDrag: (box) => moveBox(box),
    onDrop: (box) => attempt(() => setBox(box)),
  });
  showSection("#single");
  draw();
}

const candidates = () => drawn?.candidates ?? card.candidates;

// What Enter says: a person's own earlier answer, or else the model's. A stranger gets no name by reflex.
function suggestion() {
  if (card.verdict && card.label && !drawn?.isNew) return { species: card.label };
  if (!drawn && (card.verdict || card.kind === "unknown")) return { verdict: card.verdict ?? "unknown" };
  return candidates().length ? { species: candidates()[0].species } : null;
}

function draw() {
  showStanding(card);
  showCandidates(candidates(), suggestion()?.species, (species) => attempt(() => answer({ species })));
  showBurst(card, leftOut, {
    onShow: (id) => attempt(() => showById(id)),
    onToggle: toggleFrame,
    onToggleAll: toggleBurst,
  });
  drawBoxes();
  offer(drawn && !drawn.isSet ? drawingActions() : decidingActions());
}

function drawBoxes() {
  const others = card.others.map(({ box, kind, label }) => {
    const isNamed = kind === "identified" || kind === "decided";
    return { box, className: "other", label: isNamed ? label : kind };
  });
  const own = !drawn || drawn.isNew ? [{ box: card.box, className: drawn ? "other" : "own" }] : [];
  showBoxes([...others, ...own, { box: drawn?.box, className: "drawn" }], card.size);
  $("#hint").hidden = !drawn;
  $("#hint").textContent = drawn?.isSet
    ? "Name the animal to save this box"
    : "Drag a box, or move it with the arrows and size it with Shift and the arrows";
}

async function answer(said) {
  if (drawn?.isNew) {
    await record("add", { id: card.id, box: drawn.box, ...said }, [card]);
    return showAgain();
  }
  const frames = [card, ...card.frames.filter(({ id }) => id !== card.id && !leftOut.has(id))];
  await record(
    "decide",
    { frames: frames.map(({ id, stamp }) => ({ id, stamp })), box: drawn?.box, ...said },
    [card],
  );
  // Among the decided, it would only come up again.
  await leave({ skip: state.filter.kind === "decided" });
}

async function leave({ skip }) {
  if (skip) state.skipped.add(card.burst);
  trail.push(card.id);
  await showNext();
}

async function typeName(isNew) {
  const species = await askName({ isNew, likely: candidates().map(({ species }) => species) });
  if (species) await answer({ species });
}

function toggleFrame(id) {
  if (!leftOut.delete(id)) leftOut.add(id);
  draw();
}

function toggleBurst() {
  leftOut = new Set(leftOut.size ? [] : card.frames.map(({ id }) => id).filter((id) => id !== card.id));
  draw();
}

function stepFrame(step) {
  const at = card.frames.findIndex(({ id }) => id === card.id);
  return showById(card.frames.at((at + step) % card.frames.length).id);
}

function startBox(isNew) {
  const middle = [0.35, 0.35, 0.65, 0.65].map((share, index) => Math.round(share * card.size[index % 2]));
  drawn = { isNew, box: (!isNew && (drawn?.box ?? card.box)) || middle };
  draw();
}

function moveBox(box) {
  drawn = { isNew: drawn?.isNew, box };
  drawBoxes();
}

async function setBox(box) {
  const { candidates } = await call("look", { id: card.id, box });
  drawn = { isNew: drawn?.isNew, box, isSet: true, candidates };
  draw();
}

function dropBox() {
  drawn = null;
  draw();
}

function drawingActions() {
  return [
    { keys: ["Enter"], label: "Set the box", primary: true, run: () => setBox(drawn.box) },
    { keys: ["Escape"], label: "Cancel", run: dropBox },
    {
      keys: ARROWS,
      quiet: true,
      instant: true,
      run: (event) => moveBox(nudged(drawn.box, card.size, event)),
    },
  ];
}

function decidingActions() {
  const suggested = suggestion();
  const isBurst = card.frames.length > 1;
  return [
    suggested && {
      keys: ["Enter"],
      label: suggested.species ? "Accept" : `Accept “${describe(suggested)}”`,
      primary: true,
      run: () => answer(suggested),
    },
    ...candidates().map(({ species }, index) => ({
      keys: [`${index + 1}`],
      quiet: true,
      run: () => answer({ species }),
    })),
    { keys: ["t", "/"], label: "Type a name", run: () => typeName(false) },
    { keys: ["n"], label: "New species", run: () => typeName(true) },
    {
      keys: ["x"],
      label: "Unknown",
      quiet: suggested?.verdict === "unknown",
      run: () => answer({ verdict: "unknown" }),
    },
    !drawn && { keys: ["0"], label: "Nothing there", run: () => answer({ verdict: "nothing" }) },
    drawn && { keys: ["Escape"], label: "Drop the box", run: dropBox },
    isVisible && { keys: ["b"], label: "Fix box", run: () => startBox(false) },
    isVisible && { keys: ["a"], label: "Add box", run: () => startBox(true) },
    isVisible && { keys: ["z"], label: "Zoom", run: () => zoom(photoAddress(card, "full"), middleOf(card)) },
    isBurst && { keys: ["o"], quiet: true, run: toggleBurst },
    isBurst && {
      keys: ["ArrowDown", "ArrowUp"],
      quiet: true,
      run: ({ key }) => stepFrame(key === "ArrowUp" ? -1 : 1),
    },
    card.verdict &&
      !drawn && { keys: ["Delete", "Backspace"], label: "Withdraw", run: () => answer({ verdict: null }) },
    { keys: ["ArrowRight", "s"], label: "Skip", run: () => leave({ skip: true }) },
    backAction(),
    undoAction(),
    ...commonActions(),
  ];
}

function backAction() {
  const run = () => (trail.length ? showById(trail.pop()) : toast("This is the first photo"));
  return { keys: ["ArrowLeft"], quiet: true, run };
}

function undoAction() {
  async function run() {
    const [undone] = await undo();
    if (!undone) return;
    if (trail.at(-1) === undone.id) trail.pop();
    await showById(undone.id).catch(showNext);
  }
  return { keys: ["u"], label: "Undo", run };
}
