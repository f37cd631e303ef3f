// The photo with its boxes, and drawing a box on it.

import { photoAddress, whyNoPhoto } from "./api.js";
import { $, element } from "./dom.js";
import { zoom } from "./zoom.js";

const SMALL_ANIMAL = 0.12; // Of the photo's area. Below it, a close-up is shown too.
const CLICK = 6; // Screen pixels. A shorter drag is a click.

const frame = $("#frame");

export async function showPhoto(card) {
  const address = photoAddress(card, "screen");
  const photo = element("img", { id: "photo", alt: card.name, draggable: false });
  if (!card.error) photo.src = address;
  const shown =
    !card.error &&
    (await photo.decode().then(
      () => true,
      () => false,
    ));
  const reason = shown || card.error ? "" : await whyNoPhoto(address);
  $("#photo").replaceWith(photo);
  frame.hidden = !shown;
  frame.style.setProperty("--shape", photo.naturalWidth / photo.naturalHeight);
  $("#no-photo").hidden = shown;
  $("#no-photo").textContent =
    card.error ?? `${reason} Run holotype identify again: your decisions will follow the photos.`;

  const isSmall = shown && card.box && area(card.box) < SMALL_ANIMAL * card.size[0] * card.size[1];
  const closeUp = element("img", { id: "close-up", alt: "The animal, close up", hidden: !isSmall });
  if (isSmall) {
    closeUp.src = photoAddress(card, "close-up");
    closeUp.className = card.box[0] + card.box[2] > card.size[0] ? "on-left" : "";
  }
  $("#close-up").replaceWith(closeUp);
  return shown;
}

// Each is { box, className, label }.
export function showBoxes(boxes, size) {
  const drawn = boxes
    .filter(({ box }) => box && size)
    .map(({ box, className, label }) => {
      const [left, top, right, bottom] = box.map((edge, index) => (100 * edge) / size[index % 2]);
      const outline = element("div", { className }, label && element("span", {}, label));
      outline.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
      return outline;
    });
  $("#boxes").replaceChildren(...drawn);
}

// Dragging draws a box, in the photo's own pixels. A click zooms.
export function watchPointer(card, { onDrag, onDrop }) {
  const fractions = ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1));
  };
  frame.onpointerdown = (start) => {
    if (start.button !== 0) return;
    const boxTo = (end) => {
      const [from, to] = [start, end].map((event) =>
        fractions(event).map((share, axis) => Math.round(share * card.size[axis])),
      );
      const box = [
        Math.min(from[0], to[0]),
        Math.min(from[1], to[1]),
        Math.max(from[0], to[0]),
        Math.max(from[1], to[1]),
      ];
      const isDrag = Math.hypot(end.clientX - start.clientX, end.clientY - start.clientY) > CLICK;
      return isDrag && area(box) > 0 ? box : null;
    };
    frame.setPointerCapture(start.pointerId);
    frame.onpointermove = (event) => boxTo(event) && onDrag(boxTo(event));
    frame.onlostpointercapture = () => (frame.onpointermove = frame.onpointerup = null);
    frame.onpointerup = (end) =>
      boxTo(end) ? onDrop(boxTo(end)) : zoom(photoAddress(card, "full"), fractions(end));
  };
}

// The box after an arrow key, which moves it or, with Shift, its lower right corner.
export function nudged([left, top, right, bottom], size, { key, shiftKey }) {
  const step = Math.ceil(Math.max(...size) / 60);
  const across = step * ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0);
  const down = step * ({ ArrowUp: -1, ArrowDown: 1 }[key] ?? 0);
  if (shiftKey)
    return [left, top, clamp(right + across, left + 1, size[0]), clamp(bottom + down, top + 1, size[1])];
  const [x, y] = [clamp(across, -left, size[0] - right), clamp(down, -top, size[1] - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
