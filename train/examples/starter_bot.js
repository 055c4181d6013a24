// A bot to start from. It plays any card that fits, but keeps its wilds for its stock card.
//
//   skipbo check "cmd:node train/examples/starter_bot.js"
//
// Replies go to standard output. Print anything else with console.error.

const readline = require("node:readline");

const WILD = 0;
const FIRST_DISCARD = 48;
const PASS = 104;

function score(view, action) {
  if (action === PASS) return 0;
  const mine = view.seats[view.seat];
  const pile = action % 4;
  if (action >= FIRST_DISCARD) {
    const card = Math.floor((action - FIRST_DISCARD) / 4);
    if (card === WILD) return -20;
    // Piles are best kept falling, so that they can be played off in order.
    const drop = (mine.discards[pile].at(-1) ?? card + 2) - card;
    return drop >= 0 ? 15 - drop : drop;
  }
  const source = Math.floor(action / 4); // 0: the stock. 2: a wild from the hand
  if (source === 0) return 100;
  if (source !== 2) return 50;
  const lacking = mine.stock_top - 1 - view.builds[pile].length;
  const wilds = view.hand.filter((card) => card === WILD).length;
  return lacking > 0 && lacking <= wilds ? 60 : -10;
}

function reply(message) {
  console.log(JSON.stringify(message));
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") {
    // It remembers nothing, so it can take many games at once.
    reply({ protocol: 1, games: 1000 });
  } else if (message.type === "act") {
    const scored = message.legal.map(({ action }) => [score(message.view, action), action]);
    const [, action] = scored.reduce((best, next) => (next[0] > best[0] ? next : best));
    reply({ game: message.game, action });
  }
});
