// What the game page says beside the table: the moves, the score, the chance and the result.

import { ask } from "./api.js";
import { drawMistake, drawMoves } from "./cards.js";
import { byId, make, percent } from "./dom.js";

const MISTAKES_SHOWN = 3;

let toastTimer = 0;

/** A message that `offersReload` stays, and others fade. */
export function notify(message, { offersReload = false } = {}) {
  const toast = byId("toast");
  toast.hidden = false;
  toast.firstElementChild.textContent = message;
  byId("retry").hidden = !offersReload;
  byId("retry").onclick = () => location.reload();
  clearTimeout(toastTimer);
  if (!offersReload) toastTimer = setTimeout(() => (toast.hidden = true), 5000);
}

export function showLog(log, scene) {
  const turns = [];
  for (const move of log) {
    if (turns.at(-1)?.[0].seat === move.seat) turns.at(-1).push(move);
    else turns.push([move]);
  }
  const line = (turn) =>
    make("li", "", make("b", "", scene.seats[turn[0].seat].name), drawMoves(turn));
  byId("log").replaceChildren(...turns.reverse().map(line));
}

/** A row for each seat. `columns` gives each heading its values by seat. */
function drawScores({ match, seat, table }, columns) {
  const row = (className, name, values) =>
    make("tr", className, make("th", "", name), ...values.map((value) => make("td", "", value)));
  const rows = table.seats.map(({ name }, number) => {
    const values = Object.values(columns).map((column) => `${column[number]}`);
    return row(number === seat ? "mine" : "", name, values);
  });
  const scores = make("table", "scores", row("note", "", Object.keys(columns)), ...rows);
  return match ? [scores, make("p", "note", match.goal)] : [scores];
}

export function showScore(game) {
  byId("score").parentElement.hidden = !game.match;
  if (game.match) byId("score").replaceChildren(...drawScores(game, { Points: game.match.totals }));
}

/** Null shows that there is no figure for the round, and hides the one for the match. */
export function showChance(round, match) {
  for (const box of document.querySelectorAll("[data-chance]")) {
    const chance = { round, match }[box.dataset.chance];
    box.hidden = chance === null && box.dataset.chance === "match";
    box.querySelector(".chance-figure").textContent = chance === null ? "\u2013" : percent(chance);
    box.querySelector(".progress i")?.style.setProperty("width", percent(chance ?? 0));
  }
}

/** Open the dialog for the end of a round or of the game. */
export function showResult(game) {
  const { id, ended, outcome, match } = game;
  byId("result-title").textContent = outcome ?? ended.status;
  byId("result").classList.toggle("won", game.won);
  const columns = { "Stock left": (ended ?? game.table).seats.map((seat) => seat.stock_size) };
  if (match?.gains.some(Boolean)) columns.Added = match.gains.map((gain) => (gain ? `+${gain}` : ""));
  if (match) columns.Points = match.totals;
  byId("result-score").replaceChildren(...drawScores(game, columns));
  for (const part of document.querySelectorAll("#result [data-when]")) {
    part.hidden = (part.dataset.when === "over") !== Boolean(outcome);
  }
  byId("watch").href = `/api/games/${id}/replay`;
  byId("keep").href = `/api/games/${id}/record`;
  if (!byId("result").open) byId("result").showModal();
  byId(outcome ? "again" : "next-round").focus();
  if (outcome) showReview(game);
}

async function showReview({ id }) {
  const review = byId("review");
  const say = (text) => review.replaceChildren(make("p", "note", text));
  review.dataset.game = id;
  say("The coach is going through your turns\u2026");
  try {
    const { mistakes } = await ask(`games/${id}/review`);
    if (review.dataset.game !== id) return;
    const { length } = mistakes;
    const found = length === 1 ? "one mistake" : `${length} mistakes`;
    const which = length > MISTAKES_SHOWN ? " These cost the most." : "";
    say(
      length
        ? `The coach found ${found}.${which} Pick one to see it on the table.`
        : "The coach found no mistakes.",
    );
    for (const mistake of mistakes.slice(0, MISTAKES_SHOWN)) {
      const link = review.appendChild(drawMistake("a", mistake));
      link.href = `/api/games/${id}/replay#move=${mistake.action}`;
      link.target = "_blank";
    }
  } catch (refusal) {
    say(refusal.message);
  }
}
