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

function drawScores({ match, seat, table }, withGains) {
  const rows = table.seats.map(({ name }, number) => {
    const gain = withGains && match.gains[number] ? `+${match.gains[number]}` : "";
    const cells = [
      make("th", "", name),
      make("td", "note", gain),
      make("td", "", `${match.totals[number]}`),
    ];
    return make("tr", number === seat ? "mine" : "", ...cells);
  });
  return [make("table", "scores", ...rows), make("p", "note", match.goal)];
}

export function showScore(game) {
  byId("score").parentElement.hidden = !game.match;
  if (game.match) byId("score").replaceChildren(...drawScores(game, false));
}

/** Null shows that there is no figure. */
export function showChance(chance) {
  for (const figure of document.querySelectorAll(".chance-figure")) {
    figure.textContent = chance === null ? "\u2013" : percent(chance);
  }
  byId("chance-bar").style.width = percent(chance ?? 0);
}

/** Open the dialog for the end of a round or of the game. */
export function showResult(game) {
  const { id, ended, outcome } = game;
  byId("result-title").textContent = outcome ?? ended.status;
  byId("result").classList.toggle("won", game.won);
  const stocks = (ended ?? game.table).seats.map((seat) => `${seat.name}:\u00a0${seat.stock_size}`);
  const left = make("p", "note", `Stock cards left. ${stocks.join(", ")}`);
  byId("result-score").replaceChildren(left, ...(game.match ? drawScores(game, true) : []));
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
