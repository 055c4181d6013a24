// The replay page. Its data holds every hand; the choice of seat hides what that seat didn't see.

import { drawMistake, drawMoves } from "./cards.js";
import { byId, isShortcut, make, percent } from "./dom.js";
import { Table } from "./table.js";

const STEP_TIME = 650; // milliseconds

const replay = JSON.parse(byId("replay").textContent);
const board = new Table(byId("felt"), { withKeys: false });
const slider = byId("slider");
const seatChoice = byId("seat");
const allSeeing = byId("all-seeing");
let playing = 0;
let linking = 0;

/** Each frame but the first is stored as what differs from the one before. */
function patched(old, changes) {
  if (changes === null || typeof changes !== "object" || Array.isArray(changes)) return changes;
  const result = Array.isArray(old) ? [...old] : { ...old };
  for (const [key, change] of Object.entries(changes)) result[key] = patched(old?.[key], change);
  return result;
}

const frames = [];
for (const changes of replay.frames) frames.push(patched(frames.at(-1), changes));

const frameIndexes = new Map(frames.map((frame, index) => [frame.played, index]));
/** The frame at which this action of the record is still to be made. */
const frameOf = (action) => frameIndexes.get(action) ?? 0;
const ofSeat = (items) => items.filter((item) => item.seat === Number(seatChoice.value));

function seenBy(viewer, scene) {
  const cover = (pile) =>
    pile.map((card, i) => (replay.tops_only && i < pile.length - 1 ? null : card));
  const hide = (seat) => ({
    ...seat,
    hand: seat.hand.map(() => null),
    discards: seat.discards.map(cover),
  });
  return {
    ...scene,
    seats: scene.seats.map((seat, number) => (number === viewer ? seat : hide(seat))),
  };
}

function go(wanted, animated = false) {
  const index = Math.max(0, Math.min(wanted, frames.length - 1));
  const { scene, move, played, note } = frames[index];
  const seat = Number(seatChoice.value);
  const time = animated && index === wanted ? 0.55 * STEP_TIME : 0;
  slider.value = index;
  board.show(allSeeing.checked ? scene : seenBy(seat, scene), seat, { move, time });
  const who = move && move.seat !== scene.mover ? `${scene.seats[move.seat].name}:` : "";
  const last = move ? [who, drawMoves([move]), "\u00b7"] : [];
  board.prompt.replaceChildren(...last, make("span", "", scene.status));
  byId("position").textContent = slider.ariaValueText = `${played} / ${frames.at(-1).played}`;
  byId("note").textContent = note;
  byId("note").scrollTop = 0;
  showCoach(index);
  showLink(`#seat=${seat}&move=${played}`);
  if (index === frames.length - 1) setPlaying(false);
}

/** Browsers limit how often the address may change. One that is typed meanwhile stays. */
function showLink(link) {
  const { hash } = location;
  clearTimeout(linking);
  linking = setTimeout(() => location.hash === hash && history.replaceState(null, "", link), 200);
}

function showCoach(index) {
  const isPast = ({ round, action }) => round === frames[index].round && frameOf(action) <= index;
  const turn = ofSeat(replay.turns).findLast(isPast);
  byId("chance").textContent = turn ? percent(turn.chance) : "\u2013";
  byId("match-chance").parentElement.hidden = (turn?.match_chance ?? null) === null;
  byId("match-chance").textContent = percent(turn?.match_chance ?? 0);
  const mistake = ofSeat(replay.mistakes).find((each) => frameOf(each.action) === index);
  for (const item of byId("mistakes").querySelectorAll(".mistake")) {
    item.ariaCurrent = `${Number(item.dataset.action) === mistake?.action}`;
  }
  board.point(mistake?.best[0]);
  if (mistake) board.prompt.replaceChildren("Better here:", drawMoves(mistake.best, 4));
}

function chooseSeat() {
  const along = ({ action }) => (100 * frameOf(action)) / Math.max(frames.length - 1, 1);
  const leadingTo = (mistake, button) => {
    button.dataset.action = mistake.action;
    button.onclick = () => {
      setPlaying(false);
      go(frameOf(mistake.action));
      scrollTo(0, 0); // on a phone, the list is below the table
    };
    return button;
  };
  const mistakes = ofSeat(replay.mistakes).sort((a, b) => b.loss - a.loss);
  const items = mistakes.map((each) =>
    make("li", "", leadingTo(each, drawMistake("button", each))),
  );
  byId("mistakes").replaceChildren(
    ...(items.length ? items : [make("li", "note", "The coach found none.")]),
  );
  const marks = mistakes.map((mistake) => {
    const mark = leadingTo(mistake, make("button"));
    mark.style.left = `${along(mistake)}%`;
    mark.ariaLabel = mark.title = mistake.title;
    return mark;
  });
  byId("marks").replaceChildren(...marks);
  const turns = ofSeat(replay.turns);
  const height = (turn) => 100 - 100 * (turn?.chance ?? 0);
  const points = turns.map((turn) => `${along(turn)},${height(turn)}`).join(" ");
  byId("curve").setAttribute(
    "points",
    `-1,110 -1,${height(turns[0])} ${points} 101,${height(turns.at(-1))} 101,110`,
  );
  go(slider.valueAsNumber);
}

function setPlaying(on) {
  clearInterval(playing);
  if (on && slider.valueAsNumber === frames.length - 1) go(0);
  playing = on ? setInterval(() => go(slider.valueAsNumber + 1, true), STEP_TIME) : 0;
  byId("toggle").textContent = on ? "Pause" : "Play";
}

function step(by) {
  setPlaying(false);
  go(slider.valueAsNumber + by, by === 1);
}

seatChoice.append(...frames[0].scene.seats.map(({ name }, seat) => new Option(name, seat)));
byId("summary").textContent = replay.summary;
document.title = `Skip-Bo: ${frames[0].scene.seats.map((seat) => seat.name).join(", ")}`;
byId("noted").hidden = !frames.some((frame) => frame.note);
document.querySelector("aside").hidden = !replay.turns.length && byId("noted").hidden;
document.body.classList.toggle("uncoached", !replay.turns.length);
slider.max = frames.length - 1;
slider.oninput = () => step(0);
seatChoice.onchange = chooseSeat;
allSeeing.onchange = () => go(slider.valueAsNumber);
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("toggle").onclick = () => setPlaying(!playing);
byId("felt").onclick = (event) => {
  const pile = event.target.closest(".pile.deep");
  if (pile) board.spreadOut(pile);
};
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -frames.length, End: frames.length }[event.key];
  const toggles = event.key === " " && !event.target.matches("button, input[type=checkbox]");
  if (!isShortcut(event) || !(by || toggles)) return;
  event.preventDefault();
  if (by) step(by);
  else setPlaying(!playing);
});

/** A link can name a seat and a move, as in #seat=1&move=40. */
function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  setPlaying(false);
  seatChoice.value = link.get("seat") ?? replay.seat;
  seatChoice.value ||= 0;
  slider.value = frameOf(Number(link.get("move")));
  chooseSeat();
}

allSeeing.checked = replay.all_seeing;
addEventListener("hashchange", followLink);
followLink();
