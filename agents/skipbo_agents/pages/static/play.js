// The game page. The server keeps the game; this shows its latest state and asks for the next.

import { ask, waitFor } from "./api.js";
import { cardName, drawMoves } from "./cards.js";
import { byId, isShortcut } from "./dom.js";
import { notify, showChance, showLog, showResult, showScore } from "./panels.js";
import { Picker } from "./picker.js";
import { Setup } from "./setup.js";
import { Table } from "./table.js";

const [NO_ANSWER, UNKNOWN, STALE] = [0, 404, 409];
const SEEN = "skipbo-result-seen";
const SLOW = "Waiting for the table\u2026";
const GONE = "That game is no longer open. If the table was stopped, the terminal says where it is saved.";
const OWN_FLIGHT = 200; // milliseconds

const table = new Table(byId("felt"), { withKeys: true });
const picker = new Picker(byId("felt"), table, { onMove: play, onChange: showPrompt });
const buttons = {
  hint: byId("hint"),
  undo: byId("undo"),
  discard: byId("discard-here"),
  pass: byId("pass"),
  result: byId("see-result"),
};
table.actions.append(...Object.values(buttons));

let game = null;
let setup = null;
let plan = []; // what is left of the hint
let pending = null; // an answer that will change the game
let timer = 0;
let askingChance = false;

const pace = () => Number(byId("pace").value);
const isMyMove = () => game.moves.length > 0 && !game.ended;
const stepOf = ({ id, step }) => `${id} ${step}`;

/** Show a state. With `animated`, its last move flies, from the box `from` if there is one. */
function show(next, { animated = false, from = null } = {}) {
  clearTimeout(timer);
  const resultIsSeen = localStorage[SEEN] === stepOf(next);
  game = next.ended && resultIsSeen ? { ...next, ended: null, last: null, log: [] } : next;
  const scene = game.ended ?? game.table;
  const own = game.last?.seat === game.seat;
  const time = animated ? Math.min(own ? OWN_FLIGHT : 450, 0.6 * pace()) : 0;
  table.show(scene, game.seat, { move: game.last, time, from });
  picker.offer(isMyMove() ? game.moves : []);
  buttons.hint.disabled = !isMyMove();
  buttons.undo.disabled = !game.can_undo;
  buttons.pass.hidden = !isMyMove() || !game.moves.some((move) => move.source === null);
  byId("resign").disabled = Boolean(game.outcome);
  buttons.result.hidden = !game.outcome;
  byId("summary").textContent = byId("help-summary").textContent = game.summary;
  byId("help-hand").textContent = scene.hand_size;
  byId("help-top").textContent = scene.top;
  byId("download").hidden = false;
  byId("download").href = `/api/games/${game.id}/record`;
  byId("download-note").hidden = Boolean(game.outcome);
  showLog(game.log, scene);
  showScore(game);
  const midTurn = game.last?.target?.startsWith("build");
  if (own || !midTurn || scene.mover === null) updateChance();
  if (game.outcome && resultIsSeen) return;
  if (scene.mover === null) timer = setTimeout(showResult, 4 * time, game);
  else if (!isMyMove()) timer = setTimeout(change, pace() * (midTurn ? 1 : 1.4), "advance");
}

function showPrompt() {
  if (!game) return;
  const discard = picker.doubtfulDiscard;
  buttons.discard.hidden = !discard;
  if (discard) buttons.discard.firstChild.textContent = `Discard the ${cardName(discard.card)} here`;
  buttons.hint.hidden = buttons.undo.hidden = Boolean(game.outcome || discard);
  table.point(plan[0]);
  table.prompt.replaceChildren(...(plan.length ? ["Hint:", drawMoves(plan, 4)] : [promptText()]));
}

function promptText() {
  const { scene } = table;
  if (scene.mover === null) return game.outcome ?? scene.status;
  if (!isMyMove()) return `${scene.seats[scene.mover].name} is playing\u2026`;
  if (picker.advice) return picker.advice;
  const plays = game.moves.filter((move) => move.target?.startsWith("build"));
  const end = scene.seats[game.seat].hand.length ? "discard" : "pass";
  if (plays.some((move) => move.source === `stock-${game.seat}`))
    return "Your turn. Your stock card fits!";
  if (plays.length === game.moves.length) return "Your turn. You must play a card first.";
  return plays.length
    ? `Your turn. Play a card, or ${end}.`
    : `Your turn. Nothing fits, so ${end}.`;
}

/** Ask the server to change the game. It refuses unless `step` is still its own. */
async function change(what, details = {}, from = null) {
  if (pending) return;
  const { id, step } = game;
  const { seats, mover } = game.table;
  const words = what === "advance" ? `${seats[mover].name} is thinking\u2026` : SLOW;
  const asked = ask(`games/${id}/${what}`, { step, ...details }).catch((refusal) => refusal);
  pending = waitFor(asked, words);
  const answer = await pending;
  pending = null;
  if (game.id !== id) return show(game);
  if (answer.status === STALE) {
    if (what !== "advance") notify("The game had moved on in another tab. This is the table now.");
    return load(id);
  }
  if (answer instanceof Error) return fail(answer);
  plan = what === "play" && plan[0]?.action === details.action ? plan.slice(1) : [];
  show(answer, { animated: what === "play" || what === "advance", from });
}

function play(move, from) {
  change("play", { action: move.action }, from);
}

async function resign() {
  if (!confirm("Give up this game?")) return;
  byId("menu").close();
  while (pending) await pending;
  change("resign");
}

async function load(id) {
  try {
    const loaded = await waitFor(ask(`games/${id}`), SLOW);
    plan = [];
    show(loaded);
  } catch (refusal) {
    fail(refusal);
  }
}

/** A table that was stopped may come back, with this game resumed under a new id. */
function fail({ message, status }) {
  if (status === UNKNOWN) return location.reload();
  notify(message, { offersReload: true });
  if (status !== NO_ANSWER) return;
  clearTimeout(timer);
  timer = setTimeout(() => ask("lobby").then(() => location.reload(), fail), 1000);
}

async function hint() {
  const { id, step } = game;
  buttons.hint.disabled = true;
  table.prompt.replaceChildren("The coach is thinking\u2026");
  const advice = await ask(`games/${id}/advice`).catch(fail);
  if (game.id !== id || game.step !== step) return;
  if (advice && advice.step !== step) return load(id);
  plan = advice?.hint ?? [];
  buttons.hint.disabled = false;
  picker.offer(game.moves);
}

/** One question at a time: if the game has moved on by the answer, it asks again. */
async function updateChance() {
  const wanted = byId("show-chance").checked;
  document.body.classList.toggle("no-chance", !wanted);
  if (!game || !wanted || askingChance) return;
  const { mover, winners } = game.ended ?? game.table;
  if (mover === null) return showChance(winners.includes(game.seat) ? 1 : null, null);
  const { id, step } = game;
  askingChance = true;
  const advice = await ask(`games/${id}/advice`).catch(() => null);
  askingChance = false;
  if (game.id === id) showChance(advice?.chance ?? null, advice?.match_chance ?? null);
  if (game.id !== id || game.step !== step) updateChance();
}

async function start(choices) {
  const started = await ask("games", { ...choices, replaces: game?.id ?? null });
  history.replaceState(null, "", `#${started.id}`);
  plan = [];
  byId("toast").hidden = true;
  show(started);
}

/** Open the form, filled in like the game that is shown. */
function newGame(notice = "") {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  const abandons = game !== null && !game.outcome;
  const warning = abandons ? "Dealing abandons the game in play." : notice;
  waitFor(setup.open(game?.choices, warning), SLOW).catch(fail);
}

function closeResult() {
  if (!game.ended && !game.outcome) return;
  localStorage[SEEN] = stepOf(game);
  if (game.ended) show(game);
}

/** Keep a setting from one visit to the next. */
function remember(field, property, onChange) {
  const key = `skipbo-${field.id}`;
  if (key in localStorage) field[property] = JSON.parse(localStorage[key]);
  field.onchange = () => {
    localStorage[key] = JSON.stringify(field[property]);
    onChange?.();
  };
}

function connect() {
  remember(byId("pace"), "value");
  remember(byId("show-chance"), "checked", updateChance);
  buttons.hint.onclick = hint;
  buttons.undo.onclick = (event) => event.detail > 1 || change("undo");
  buttons.pass.onclick = (event) =>
    event.detail > 1 || play(game.moves.find((move) => move.source === null));
  buttons.discard.onclick = () => play(picker.doubtfulDiscard);
  buttons.result.onclick = () => showResult(game);
  for (const id of ["new-game", "first-game", "again"]) byId(id).onclick = () => newGame();
  byId("open-help").onclick = byId("setup-help").onclick = () => byId("help").showModal();
  byId("open-menu").onclick = () => byId("menu").showModal();
  byId("resign").onclick = resign;
  byId("result").onclose = closeResult;
  for (const button of document.querySelectorAll("[data-closes]")) {
    button.onclick = () => button.closest("dialog").close();
  }
  addEventListener("keydown", (event) => {
    const keys = { h: buttons.hint, u: buttons.undo, p: buttons.pass, x: buttons.discard };
    const button = { ...(game && keys), "?": byId("open-help") }[event.key.toLowerCase()];
    if (button && !button.hidden && !event.repeat && isShortcut(event)) button.click();
  });
  addEventListener("hashchange", () => location.reload());
}

async function enter() {
  const wanted = location.hash.slice(1, 65);
  const lobby = await waitFor(ask(`lobby?game=${encodeURIComponent(wanted)}`), SLOW);
  setup = new Setup(lobby, start);
  connect();
  byId("undealt").hidden = lobby.game !== null;
  if (lobby.game === null) return newGame(wanted && GONE);
  history.replaceState(null, "", `#${lobby.game}`);
  await load(lobby.game);
}

enter().catch(fail);
