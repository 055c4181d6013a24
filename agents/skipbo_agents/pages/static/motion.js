// Motion only decorates: the table is already drawn as it ends up, so a player never has to wait.

const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const easing = "cubic-bezier(0.3, 0, 0.2, 1)";

/** A copy of a card that floats above the page, as wide as `box`. */
export function ghostOf(card, box) {
  const ghost = card.cloneNode(true);
  ghost.classList.add("ghost");
  ghost.style.cssText = `font-size: ${box.width}px`;
  ghost.ariaHidden = "true";
  return document.body.appendChild(ghost);
}

/** Fly a copy of `card` through the boxes, one leg taking `time`. The card shows as it lands. */
export function fly(card, boxes, time, delay = 0) {
  const width = Math.max(...boxes.map((box) => box.width));
  if (stillness.matches || !time || !width) return;
  const ghost = ghostOf(card, { width });
  const frames = boxes.map((box) => ({
    transform: `translate(${box.left}px, ${box.top}px) scale(${box.width / width})`,
    easing,
  }));
  const duration = time * (boxes.length - 1);
  const flight = ghost.animate(frames, { duration, delay, fill: "both" });
  flight.onfinish = flight.oncancel = () => ghost.remove();
  ghost.animate({ opacity: [0, 0] }, delay);
  card.animate({ opacity: [0, 0] }, duration + delay);
}

export function turnOver(card, time) {
  if (!stillness.matches) card.animate({ scale: ["0 1", "0 1", "1 1"] }, 1.6 * time);
}

export function shake(element) {
  if (!stillness.matches) element.animate({ translate: [0, "-4px", "4px", "-3px", 0] }, 240);
}
