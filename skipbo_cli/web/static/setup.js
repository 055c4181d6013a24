import { byId, make } from "./dom.js";

const RULES = [
  "deck",
  "stock_size",
  "jokers_per_deck",
  "visible_discards",
  "blocked",
  "scoring",
  "target",
];

/** The form for a new game. `lobby` holds the agents on offer and the command line's choices. */
export class Setup {
  #form = byId("setup").querySelector("form");
  #fields = this.#form.elements;
  #lobby;

  constructor(lobby, start) {
    this.#lobby = lobby;
    const fields = this.#fields;
    for (const name of RULES) if (name in lobby.rules) fields[name].value = lobby.rules[name];
    fields.players.value = lobby.rules.players;
    fields.partners.checked = lobby.rules.partners;
    fields.span.value = lobby.match ? "match" : "round";
    this.#adapt();
    fields.seat.value = lobby.seat;
    this.#form.onchange = () => this.#adapt();
    this.#form.onsubmit = async (event) => {
      event.preventDefault();
      byId("deal").disabled = true;
      try {
        await start(this.#choices());
        byId("setup").close();
      } catch (refusal) {
        byId("setup-error").textContent = refusal.message;
      }
      byId("deal").disabled = false;
    };
  }

  /** With `abandons`, it warns that the game in play will be given up. */
  open({ closable, abandons }) {
    const dialog = byId("setup");
    byId("setup-error").textContent = "";
    byId("setup-cancel").hidden = !closable;
    byId("setup-warning").hidden = !abandons;
    dialog.oncancel = (event) => closable || event.preventDefault();
    dialog.showModal();
    byId("deal").focus();
  }

  /** Show only the choices that apply to this many players and this deck. */
  #adapt() {
    const fields = this.#fields;
    const players = Number(fields.players.value);
    const canPair = players === 4 || players === 6;
    fields.partners.checked &&= canPair;
    fields.partners.closest("label").hidden = !canPair;
    fields.jokers_per_deck.closest("label").hidden = fields.deck.value === "skipbo";
    for (const name of ["scoring", "target"])
      fields[name].closest("label").hidden = fields.span.value !== "match";
    fields.stock_size.placeholder = this.#lobby.stock_sizes[fields.deck.value][players];

    const seat = Math.min(Number(fields.seat.value), players - 1);
    const order = ["first", "second", "third", "fourth", "fifth", "sixth"].slice(0, players);
    fields.seat.replaceChildren(...order.map((word, i) => new Option(word, i)));
    fields.seat.value = seat;

    const list = byId("opponents");
    while (list.children.length >= players) list.lastChild.remove();
    while (list.children.length < players - 1)
      list.append(this.#makeOpponent(list.children.length));
    [...list.children].forEach((row, i) => {
      const isPartner = fields.partners.checked && i + 1 === players / 2;
      row.firstChild.textContent = isPartner
        ? "Your partner"
        : players > 2
          ? `Opponent ${i + 1}`
          : "Opponent";
    });
    const chosen = new Set(this.#opponents());
    const about = this.#lobby.agents.filter((agent) => chosen.has(agent.name) && agent.about);
    byId("about").replaceChildren(
      ...about.map((agent) => make("p", "", `${agent.name}: ${agent.about}`)),
    );
  }

  #makeOpponent(index) {
    const { agents, opponents } = this.#lobby;
    const select = make("select", "", ...agents.map((agent) => new Option(agent.name)));
    select.value = opponents[index] ?? this.#opponents().at(-1);
    return make("label", "", make("span"), select);
  }

  #opponents() {
    return [...byId("opponents").querySelectorAll("select")].map((select) => select.value);
  }

  #choices() {
    const fields = this.#fields;
    const rules = {
      ...this.#lobby.rules,
      players: Number(fields.players.value),
      partners: fields.partners.checked,
    };
    for (const name of RULES) {
      const { type, value } = fields[name];
      if (value === "" || fields[name].closest("label").hidden) delete rules[name];
      else rules[name] = type === "number" ? Number(value) : value;
    }
    const match = fields.span.value === "match";
    return { rules, match, seat: Number(fields.seat.value), opponents: this.#opponents() };
  }
}
