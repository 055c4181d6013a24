import { ask } from "./api.js";
import { byId, make } from "./dom.js";
import { makeField } from "./fields.js";

const ORDER = ["first", "second", "third", "fourth", "fifth", "sixth"];

/** The rules, with each list of a value for each player begun `by` places on. */
const turned = (rules, by) =>
  Object.fromEntries(
    Object.entries(rules).map(([name, value]) => [
      name,
      Array.isArray(value) ? [...value.slice(by), ...value.slice(0, by)] : value,
    ]),
  );

/** The form for a new game. `lobby` holds the agents on offer and the command line's choices. */
export class Setup {
  #form = byId("setup").querySelector("form");
  #lobby;
  #fields = new Map();
  #wanted = {}; // the options that the player has set
  #rules = {}; // those of them that this table can have, and the usual values for the rest
  #presets = {};
  #adapted = Promise.resolve();

  constructor(lobby, start) {
    this.#lobby = lobby;
    // Not on change: that comes with the click on Deal, and would move the button from under it.
    this.#form.oninput = ({ target }) => {
      for (const [name, { box, read }] of this.#fields) {
        if (box.contains(target)) this.#wanted[name] = read();
      }
      const isPreset = target === byId("preset");
      const { players, partners } = this.#rules;
      if (isPreset) this.#wanted = { players, partners, ...this.#presets[target.value] };
      byId("setup-error").textContent = "";
      this.#adapt(isPreset).catch(showFault);
    };
    this.#form.onsubmit = async (event) => {
      event.preventDefault();
      Object.assign(byId("deal"), { disabled: true, textContent: "Dealing\u2026" });
      await this.#deal(start).catch(showFault);
      Object.assign(byId("deal"), { disabled: false, textContent: "Deal" });
    };
  }

  /** Fill the form with these choices, or else the command line's, and show it. */
  async open({ rules, opponents, seat, match } = this.#lobby, warning = "") {
    this.#wanted = turned(rules, seat);
    byId("preset").value = "";
    this.#form.elements.span.value = match ? "match" : "round";
    byId("opponents").replaceChildren(...opponents.map((name) => this.#makeOpponent(name)));
    await this.#adapt(true);
    this.#form.elements.seat.value = seat;
    byId("setup-error").textContent = "";
    byId("setup-warning").textContent = warning;
    byId("setup").showModal();
    byId("deal").focus();
  }

  get #isMatch() {
    return this.#form.elements.span.value === "match";
  }

  get #opponents() {
    return [...byId("opponents").querySelectorAll("select")].map((select) => select.value);
  }

  async #deal(start) {
    await this.#adapt();
    for (const { box, control, fault } of this.#fields.values()) {
      if (box.hidden || !fault?.()) continue;
      box.closest("details")?.setAttribute("open", "");
      control.focus();
      throw new Error(fault());
    }
    const seat = Number(this.#form.elements.seat.value);
    const rules = turned(this.#rules, -seat);
    await start({ rules, match: this.#isMatch, seat, opponents: this.#opponents });
    byId("setup").close();
  }

  /** Ask the server what this table can have, and offer only that. The latest answer counts. */
  #adapt(isFresh = false) {
    const asked = ask("form", { rules: this.#wanted, match: this.#isMatch });
    const adapted = asked.then(({ fields, presets }) => {
      if (this.#adapted !== adapted) return this.#adapted;
      this.#rules = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
      for (const field of fields) this.#showField(field, isFresh);
      this.#presets = presets;
      const options = Object.keys(presets).map((name) => new Option(name.replaceAll("_", " "), name));
      if (byId("preset").length === 1) byId("preset").append(...options);
      this.#showSeats();
    });
    return (this.#adapted = adapted);
  }

  #showField(field, isFresh) {
    if (!this.#fields.has(field.name)) {
      const place = this.#form.querySelector(`[data-rule="${field.name}"]`);
      const box = place ?? byId("more-rules").appendChild(make("div"));
      this.#fields.set(field.name, makeField(field, box));
    }
    const { box, update, read } = this.#fields.get(field.name);
    const appears = field.shown && (isFresh || box.hidden);
    update(field, appears, this.#rules.players);
    if (appears && read() === undefined) delete this.#wanted[field.name];
    if (field.kind === "by_seat") this.#rules[field.name] = read();
    box.hidden = !field.shown;
  }

  #showSeats() {
    const { players, partners } = this.#rules;
    const { seat } = this.#form.elements;
    const chosenSeat = Math.min(Number(seat.value), players - 1);
    seat.replaceChildren(...ORDER.slice(0, players).map((word, i) => new Option(word, i)));
    seat.value = chosenSeat;

    const list = byId("opponents");
    while (list.children.length >= players) list.lastChild.remove();
    while (list.children.length < players - 1) list.append(this.#makeOpponent(this.#opponents.at(-1)));
    [...list.children].forEach((row, i) => {
      const opponent = players > 2 ? `Opponent ${i + 1}` : "Opponent";
      row.firstChild.textContent = partners && i + 1 === players / 2 ? "Your partner" : opponent;
    });
    const chosen = this.#lobby.agents.filter(({ name }) => this.#opponents.includes(name));
    const lines = chosen.filter(({ about }) => about).map(({ name, about }) => `${name}: ${about}`);
    byId("about").replaceChildren(...lines.map((line) => make("p", "", line)));
  }

  #makeOpponent(chosen) {
    const words = ({ name, strength }) => (strength ? `${name} \u2013 ${strength}` : name);
    const options = this.#lobby.agents.map((agent) => new Option(words(agent), agent.name));
    const select = make("select", "", ...options);
    select.value = chosen;
    return make("label", "", make("span"), select);
  }
}

function showFault({ message }) {
  byId("setup-error").textContent = message;
}
