// Around the photo: its candidates with their references, its caption, and the frames of its burst.

import { photoAddress, referenceAddress } from "./api.js";
import { $, count, element, key, percent } from "./dom.js";
import { describe } from "./state.js";
import { zoom } from "./zoom.js";

const MOST_FRAMES = 40;
const MEANINGS = {
  uncertain: "Probably one of these, but which is in doubt",
  unknown: "Like none of the references",
  identified: "Named by the model",
  error: "The file could not be read",
};

export function referencePictures(keys) {
  return keys
    .map(referenceAddress)
    .map((src) => element("img", { src, alt: "Reference photo", onclick: () => zoom(src) }));
}

export function showCandidates(candidates, chosen, onPick) {
  $("#candidates").replaceChildren(
    ...candidates.map(({ species, probability, references }, index) => {
      const name = element("strong", {}, species);
      const pick = element(
        "button",
        { onclick: () => onPick(species) },
        key(index + 1),
        name,
        element("b", {}, percent(probability)),
      );
      const item = element("li", { className: species === chosen ? "chosen" : "" }, pick);
      item.style.setProperty("--probability", `${100 * probability}%`);
      if (references.length)
        item.append(element("div", { className: "references" }, ...referencePictures(references)));
      return item;
    }),
  );
}

export function showStanding(card) {
  const genus =
    card.kind === "uncertain" && card.genus && `In the genus ${card.genus}, but the species is in doubt`;
  const meaning = genus || MEANINGS[card.kind] || describe({ species: card.label, verdict: card.verdict });
  $("#standing").replaceChildren(element("b", { className: card.kind }, card.kind), meaning);
  $("#name").textContent = card.name;
  $("#taken-at").textContent = card.takenAt ?? "";
}

export function showBurst(card, leftOut, { onShow, onToggle, onToggleAll }) {
  $("#burst").hidden = card.frames.length < 2;
  if ($("#burst").hidden) return;
  const thumbnails = card.frames.slice(0, MOST_FRAMES).map((frame) => {
    const tick = element("input", {
      type: "checkbox",
      checked: !leftOut.has(frame.id),
      ariaLabel: `Include ${frame.name}`,
    });
    tick.disabled = frame.id === card.id;
    tick.onchange = () => onToggle(frame.id);
    const picture = element("img", {
      src: photoAddress(frame, "tile"),
      alt: frame.name,
      loading: "lazy",
      onclick: () => onShow(frame.id),
    });
    const differs = frame.label && frame.label !== card.label;
    const className = [frame.id === card.id && "current", differs && "differs"].filter(Boolean).join(" ");
    return element("div", { className, title: `${frame.name}: ${frame.label ?? "no guess"}` }, picture, tick);
  });
  const covered = card.frames.filter(({ id }) => !leftOut.has(id)).length;
  const words = element(
    "p",
    {},
    element("strong", {}, `Burst of ${card.frames.length}`),
    `One decision for ${count(covered, "frame")}`,
  );
  const toggle = element(
    "button",
    { onclick: onToggleAll },
    key("O"),
    leftOut.size ? " Whole burst" : " Only this frame",
  );
  $("#burst").replaceChildren(words, ...thumbnails, toggle);
}
