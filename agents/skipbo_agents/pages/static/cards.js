import { make } from "./dom.js";

const WILD = 0;

const label = (card) => (card === WILD ? "W" : String(card));

export const cardName = (card) =>
  card === null ? "face down" : card === WILD ? "wild" : `${card}`;

function suit(card) {
  return card === WILD ? "wild" : card <= 4 ? "low" : card <= 8 ? "middle" : "high";
}

/** A card's face, or its back for null. A wild on a build pile `standsFor` a number. */
export function drawCard(card, standsFor = null) {
  if (card === null) return make("span", "card back");
  const number = standsFor ?? card;
  const face = number === WILD ? make("span", "face star") : make("span", "face", `${number}`);
  return make("span", `card ${suit(card)}`, make("span", "corner", label(card)), face);
}

/** A place is "draw", "completed", "build-PILE", "stock-SEAT", "hand-SEAT" or "discard-SEAT-PILE". */
function placeName(place, mover) {
  const [kind, first, second] = place.split("-");
  if (kind === "build") return `B${Number(first) + 1}`;
  if (kind === "hand") return "";
  const owner = Number(first) === mover ? "" : "partner's ";
  return owner + (kind === "stock" ? "stock" : `D${Number(second) + 1}`);
}

function drawMove(move) {
  if (move.source === null) return make("span", "chip", "pass");
  const chip = make(
    "span",
    move.source.startsWith("stock") ? "chip from-stock" : "chip",
    placeName(move.source, move.seat),
    make("span", `mini ${suit(move.card)}`, label(move.card)),
    `\u2192 ${placeName(move.target, move.seat)}`,
  );
  chip.title = move.text;
  return chip;
}

export function drawMoves(moves, most = Infinity) {
  const rest = moves.length > most ? ["\u2026"] : [];
  return make("span", "chips", ...moves.slice(0, most).map(drawMove), ...rest);
}

/** A turn that the coach would have played otherwise, as the contents of a link or a button. */
export function drawMistake(tag, mistake) {
  const loss = make("span", "loss", `\u2212${(100 * mistake.loss).toFixed(1)}%`);
  loss.title = "The chance of winning that this turn gave away";
  return make(
    tag,
    "mistake",
    make("header", "", make("span", "", mistake.title), loss),
    ...[make("span", "", "Played"), drawMoves(mistake.played, 8)],
    ...[make("span", "", "Better"), drawMoves(mistake.best, 8)],
  );
}
