import { cardName } from "./cards.js";
import { isShortcut } from "./dom.js";
import { ghostOf, shake } from "./motion.js";

const DRAG_START = 8; // pixels; a shorter drag is a click

/** Turns clicks, drags and keys into one of the moves on offer. */
export class Picker {
  #table;
  #onMove;
  #onChange;
  #moves = [];
  #selected = null;
  #discard = null; // what the click that selected a discard pile may have meant instead
  #clicked = null;
  #drag = null;

  constructor(felt, table, { onMove, onChange }) {
    this.#table = table;
    this.#onMove = onMove;
    this.#onChange = onChange;
    felt.addEventListener("click", (event) => this.#click(event));
    felt.addEventListener("pointerdown", (event) => this.#grab(event));
    addEventListener("pointermove", (event) => this.#pull(event));
    addEventListener("pointerup", (event) => this.#drop(event));
    addEventListener("pointercancel", () => this.#letGo());
    addEventListener("keydown", (event) => this.#press(event));
  }

  offer(moves) {
    this.#moves = moves.filter((move) => move.source !== null);
    this.#letGo();
    this.#select(null);
  }

  /** The discard that waits for the player's say, if there is one. */
  get doubtfulDiscard() {
    return this.#discard;
  }

  /** What to tell the player about the selected card, if there is one. */
  get advice() {
    if (!this.#selected) return null;
    const moves = this.#movesFrom(this.#selected);
    const card = cardName(moves[0].card);
    if (!moves.some(isPlay)) return `Discard the ${card} to end your turn.`;
    return `Play the ${card}${moves.every(isPlay) ? " on a build pile" : ", or discard it to end your turn"}.`;
  }

  #movesFrom(pile) {
    const [kind, seat, index] = pile.dataset.place.split("-");
    if (kind !== "hand") return this.#moves.filter((move) => move.source === pile.dataset.place);
    const card = this.#table.scene.seats[seat].hand[index];
    return this.#moves.filter((move) => move.source === `hand-${seat}` && move.card === card);
  }

  #moveTo(pile) {
    const moves = this.#selected ? this.#movesFrom(this.#selected) : [];
    return moves.find((move) => move.target === pile?.dataset.place);
  }

  /** Whether a click could mean both to discard onto this pile and to play its top card. */
  #isDoubtful(pile) {
    const followsHint = pile.matches(".hinted") && this.#selected?.matches(".hinted");
    return Boolean(this.#moveTo(pile)) && this.#movesFrom(pile).length > 0 && !followsHint;
  }

  #select(selected, discard = null) {
    const table = this.#table;
    const piles = [...table.piles.values()];
    this.#selected = selected;
    this.#discard = discard;
    const movable = piles.filter((pile) => this.#movesFrom(pile).length);
    const targets = piles.filter((pile) => this.#moveTo(pile));
    table.mark("selected", [selected]);
    table.mark("movable", movable);
    table.mark(
      "playable",
      movable.filter((pile) => this.#movesFrom(pile).some(isPlay)),
    );
    table.mark("target", targets);
    for (const pile of piles) {
      pile.tabIndex = pile.matches(".movable, .target, .deep") ? 0 : -1;
      pile.ariaPressed = movable.includes(pile) ? `${pile === selected}` : null;
    }
    this.#onChange();
  }

  #choose(pile) {
    const move = this.#moveTo(pile);
    if (this.#isDoubtful(pile)) return this.#select(pile, move);
    if (move) return this.#onMove(move, this.#selected.lastChild.getBoundingClientRect());
    if (pile === this.#selected) return this.#select(null);
    if (this.#movesFrom(pile).length) return this.#select(pile);
    if (pile.matches(".deep")) return this.#table.spreadOut(pile);
    if (this.#moves.length) shake(pile);
  }

  #click(event) {
    const pile = event.target.closest(".pile");
    const isDouble = event.detail > 1 && pile === this.#clicked;
    this.#clicked = pile;
    if (isDouble) return;
    if (!pile) return this.#select(null);
    if (event.target.closest(".more")) return this.#table.spreadOut(pile);
    this.#choose(pile);
  }

  #press(event) {
    if (!isShortcut(event) || event.repeat) return;
    document.body.classList.add("keyboard");
    if (event.key === "Escape") return this.#select(null);
    const key = event.key.toUpperCase();
    const pile = [...this.#table.piles.values()].find((each) => each.dataset.key === key);
    if (pile) this.#choose(pile);
  }

  #grab(event) {
    const pile = event.target.closest(".pile.movable");
    if (!pile || event.button !== 0) return;
    event.target.releasePointerCapture(event.pointerId); // or a touch would end where it began
    const box = pile.lastChild.getBoundingClientRect();
    this.#drag = { pile, box, x: event.clientX, y: event.clientY, ghost: null };
  }

  #pull(event) {
    const drag = this.#drag;
    if (!drag) return;
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    // On a target, a finger that slips a little still means a click.
    const least = this.#moveTo(drag.pile) ? drag.box.width : DRAG_START;
    if (!drag.ghost && Math.hypot(dx, dy) < least) return;
    if (!drag.ghost) {
      drag.wasSelected = this.#selected === drag.pile;
      this.#select(drag.pile);
      drag.ghost = ghostOf(drag.pile.lastChild, drag.box);
      drag.ghost.classList.add("dragged");
      this.#table.mark("lifted", [drag.pile]);
    }
    drag.ghost.style.transform = `translate(${drag.box.left + dx}px, ${drag.box.top + dy}px)`;
  }

  #drop(event) {
    const drag = this.#drag;
    const box = drag?.ghost?.getBoundingClientRect();
    this.#letGo();
    if (!box) return;
    const pile = document.elementFromPoint(event.clientX, event.clientY)?.closest(".pile");
    const move = this.#moveTo(pile);
    if (move) this.#onMove(move, box);
    else if (pile === drag.pile && !drag.wasSelected) this.#select(null); // its click selects it
  }

  #letGo() {
    this.#drag?.ghost?.remove();
    this.#drag = null;
    this.#table.mark("lifted", []);
  }
}

const isPlay = (move) => move.target.startsWith("build");
