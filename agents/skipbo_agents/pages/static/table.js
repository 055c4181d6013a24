import { cardName, drawCard } from "./cards.js";
import { make } from "./dom.js";
import { fly, turnOver } from "./motion.js";

const KEYS = { stock: "0", hand: "12345", build: "QWER", discard: "ASDF" };
const upTo = (count) => [...Array(count).keys()];

/** Draws scenes into an element. It knows no rule; the game and the replay page share it. */
export class Table {
  prompt = make("div", "prompt");
  actions = make("div", "actions");
  /** Each pile's button, by its place. A card of a hand is "hand-SEAT-INDEX". */
  piles = new Map();
  scene = null;
  #felt;
  #withKeys;
  #layout = "";
  #seats = [];
  #counts = {};

  constructor(felt, { withKeys }) {
    this.#felt = felt;
    this.#withKeys = withKeys;
    this.prompt.role = "status";
    new ResizeObserver(() => this.scene && this.#drawDiscards()).observe(felt);
  }

  /** Draw the scene with seat `near` in front. Given the `move` that led to it, show that too. */
  show(scene, near, { move = null, time = 0, from = null } = {}) {
    const before = this.scene;
    const fresh = this.#layOut(scene, near);
    const start =
      move?.source && before && !fresh ? (from ?? this.#box(this.#sourceOf(move))) : null;
    this.scene = scene;
    scene.seats.forEach((seat, number) => this.#drawSeat(seat, number, near));
    this.#drawMiddle();
    this.#drawDiscards();
    this.mark("last", move?.target ? [this.piles.get(move.target)] : []);
    if (start) this.#animate(move, before, start, time);
  }

  /** The pile that a move takes its card from. Of equal cards in a hand, it is the first. */
  #sourceOf(move) {
    if (!move.source.startsWith("hand")) return this.piles.get(move.source);
    const { hand } = this.scene.seats[move.seat];
    const index = hand.includes(move.card) ? hand.indexOf(move.card) : Math.max(hand.length - 1, 0);
    return this.piles.get(`${move.source}-${index}`);
  }

  /** Light up a move's two places, or none. */
  point(move) {
    this.mark("hinted", move?.source ? [this.#sourceOf(move), this.piles.get(move.target)] : []);
  }

  /** Give exactly these piles a class. */
  mark(className, piles) {
    for (const pile of this.piles.values()) pile.classList.toggle(className, piles.includes(pile));
  }

  /** Open a dialog with all of a discard pile, since a deep one shows only its upper cards. */
  spreadOut(pile) {
    const [, seat, index] = pile.dataset.place.split("-");
    const { name, discards } = this.scene.seats[seat];
    const dialog = make(
      "dialog",
      "",
      make("h2", "", `${name}: discard pile ${Number(index) + 1}`),
      make("p", "note", "From the bottom to the top"),
      make("div", "spread", ...discards[index].map((card) => drawCard(card))),
      make("footer", "", make("button", "button", "Close")),
    );
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.appendChild(dialog).showModal();
  }

  #layOut(scene, near) {
    const players = scene.seats.length;
    const sizes = [scene.builds.length, scene.seats[0].discards.length, scene.hand_size];
    if (this.#layout === `${players} ${near} ${sizes}`) return false;
    this.#layout = `${players} ${near} ${sizes}`;
    this.piles.clear();
    this.#seats = upTo(players).map((seat) => this.#makeSeat(scene, seat, seat === near));
    const [own, ...others] = this.#seats.map((_, step) => this.#seats[(near + step) % players].box);
    const crowded = players > 3;
    const [left, right] = crowded ? [[others.shift()], [others.pop()]] : [[], []];
    const builds = scene.builds.map((_, i) => this.#makePlace(`build-${i}`, `B${i + 1}`, KEYS.build[i]));
    for (const build of builds) build.append(build.firstChild); // the caption goes below
    const shared = make(
      "div",
      "shared",
      this.#makeAside("draw"),
      ...builds,
      this.#makeAside("completed"),
    );
    const table = make(
      "div",
      "table",
      make("div", "left", ...left),
      make("div", "far", ...others),
      make("div", "right", ...right),
      make("div", "centre", shared, this.prompt),
      make("div", "near", own),
    );
    table.classList.toggle("several", players > 2);
    table.classList.toggle("crowded", crowded);
    table.dataset.players = players;
    table.style.setProperty("--others", players - 1);
    this.#seats[(near + 1) % players].box.classList.add("next");
    this.#felt.replaceChildren(table);
    return true;
  }

  #makePlace(place, caption, key) {
    const pile = make("button", "pile");
    const label = make("span", "caption", caption);
    pile.dataset.place = place;
    pile.tabIndex = -1;
    if (key && this.#withKeys) {
      pile.dataset.key = pile.ariaKeyShortcuts = key;
      label.append(make("kbd", "", key));
    }
    label.append("\u200b"); // keeps the line's height when there is nothing to say
    this.piles.set(place, pile);
    return make("div", "place", label, pile);
  }

  #makeAside(place) {
    const box = this.#makePlace(place, place);
    this.#counts[place] = make("b");
    box.firstChild.prepend(this.#counts[place]);
    box.append(box.firstChild);
    box.classList.add("aside");
    return box;
  }

  #makeSeat(scene, seat, own) {
    const parts = {
      name: make("span", "name"),
      ordinal: make("span"),
      team: make("span"),
      points: make("span", "tag points"),
    };
    const [left, progress] = [make("b"), make("i")];
    const stock = this.#makePlace(`stock-${seat}`, "Stock", own && KEYS.stock);
    stock.classList.add("stock");
    stock.append(
      make("span", "left-over", left, make("span", "", " left")),
      make("span", "progress", progress),
    );
    stock.append(parts.points);
    const discard = (i) =>
      this.#makePlace(`discard-${seat}-${i}`, `D${i + 1}`, own && KEYS.discard[i]);
    const held = (i) => this.#makePlace(`hand-${seat}-${i}`, i ? "" : "Hand", own && KEYS.hand[i]);
    const box = make(
      "section",
      own ? "seat own" : "seat",
      make("header", "", make("span", "who", parts.name, parts.ordinal), parts.team),
      stock,
      make("div", "discards", ...upTo(scene.seats[seat].discards.length).map(discard)),
      make("div", "hand", ...upTo(scene.hand_size).map(held)),
      ...(own ? [this.actions] : []),
    );
    return { box, left, progress, ...parts };
  }

  #fill(place, cards, description) {
    const pile = this.piles.get(place);
    pile.replaceChildren(...(cards.length ? cards : [make("span", "slot")]));
    pile.ariaLabel = description;
    return pile;
  }

  #drawSeat(seat, number, near) {
    const { scene } = this;
    const { box, name, ordinal, team, points, left, progress } = this.#seats[number];
    box.classList.toggle("active", number === scene.mover || scene.winners.includes(number));
    box.ariaLabel = name.title = seat.name;
    // The number that tells two of one agent apart stays when a long name is cut short.
    [name.textContent, ordinal.textContent = ""] = seat.name.split(/ (?=\d$)/);
    const isPartner = seat.team !== null && number !== near && seat.team === scene.seats[near].team;
    team.className = isPartner ? "tag partner" : "tag team";
    team.textContent = isPartner ? "partner" : (seat.team ?? "");
    team.title = `Team ${seat.team}`;
    points.textContent = seat.total === null ? "" : `${seat.total} pts`;
    left.textContent = seat.stock_size;
    progress.style.width = `${100 * (1 - seat.stock_size / scene.full_stocks[number])}%`;
    const top = seat.stock_size ? [drawCard(seat.stock_top)] : [];
    const shows = seat.stock_size
      ? `${cardName(seat.stock_top)}, ${seat.stock_size} left`
      : "empty";
    this.#fill(`stock-${number}`, top, `Stock: ${shows}`).classList.toggle(
      "stacked",
      seat.stock_size > 1,
    );
    for (const i of upTo(scene.hand_size)) {
      const held = seat.hand.slice(i, i + 1);
      const cards = held.map((card) => drawCard(card));
      this.#fill(`hand-${number}-${i}`, cards, `Hand: ${held.map(cardName).join("") || "no card"}`);
    }
  }

  #drawMiddle() {
    this.scene.builds.forEach((pile, i) => {
      // What lies below the top card shows while that is still in the air.
      const faces = pile.map((card, height) => drawCard(card, height + 1));
      const cards = [make("span", "slot"), ...faces].slice(-2);
      this.#fill(`build-${i}`, cards, `Build pile ${i + 1}: needs ${pile.length + 1}`);
    });
    for (const place of ["draw", "completed"]) {
      const size = this.scene[`${place}_size`];
      this.#counts[place].textContent = size;
      const pile = this.#fill(place, size ? [drawCard(null)] : [], `${place} pile: ${size} cards`);
      pile.classList.toggle("stacked", size > 1);
    }
  }

  /** Fan out as many cards as there is room for. A count stands for those below. */
  #drawDiscards() {
    const rooms = this.scene.seats.map((_, seat) =>
      this.#room(this.piles.get(`discard-${seat}-0`)),
    );
    this.scene.seats.forEach(({ discards }, seat) => {
      discards.forEach((pile, i) => {
        const deep = pile.length > rooms[seat];
        const cards = (deep ? pile.slice(1 - rooms[seat]) : pile).map((card) => drawCard(card));
        if (deep)
          cards.unshift(
            make("span", "card more", make("span", "corner", `+${pile.length - cards.length}`)),
          );
        cards.forEach((card, depth) => card.style.setProperty("--depth", depth));
        const fromTop = pile.map(cardName).reverse().join(", ") || "empty";
        const button = this.#fill(
          `discard-${seat}-${i}`,
          cards,
          `Discard pile ${i + 1}, from the top: ${fromTop}`,
        );
        button.classList.toggle("deep", deep);
      });
    });
  }

  #room(pile) {
    const probe = pile.appendChild(make("span", "slot"));
    probe.style.setProperty("--depth", 1);
    const room = Math.floor((pile.clientHeight - probe.offsetHeight) / probe.offsetTop) + 1;
    probe.remove();
    return Math.max(room || 0, 2);
  }

  #box(pile) {
    return pile.lastChild.getBoundingClientRect();
  }

  #animate(move, before, start, time) {
    const target = this.piles.get(move.target);
    const landing = this.#box(target);
    if (target.lastChild.matches(".card")) {
      fly(target.lastChild, [start, landing], time);
    } else {
      const height = before.builds[move.target.split("-")[1]].length + 1;
      fly(
        drawCard(move.card, height),
        [start, landing, landing, this.#box(this.piles.get("completed"))],
        time,
      );
    }
    if (move.source.startsWith("stock")) turnOver(this.piles.get(move.source).lastChild, time);
    const draw = this.#box(this.piles.get("draw"));
    this.scene.seats.forEach(({ hand }, seat) => {
      const played = move.source === `hand-${seat}`;
      const kept =
        played && before.seats[seat].hand.length === 1 ? [] : [...before.seats[seat].hand];
      if (played && kept.length) return;
      let dealt = 0;
      hand.forEach((card, i) => {
        if (kept.includes(card)) return kept.splice(kept.indexOf(card), 1);
        const pile = this.piles.get(`hand-${seat}-${i}`);
        fly(pile.lastChild, [draw, this.#box(pile)], time, time * (0.6 + 0.25 * dealt++));
      });
    });
  }
}
