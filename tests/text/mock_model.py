"""A "model" that plays `planner` from a prompt's text alone, and a server for it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import skipbo_agents
from skipbo_env import Rules, View


def number(pattern, text):
    return int(re.search(pattern, text)[1])


def rules_in(prompt):
    top, copies = number(r"numbers 1 to (\d+)", prompt), number(r"(\d+) of each", prompt)
    wilds, stocks = number(r"(\d+) wilds", prompt), re.search(r"stock \((.*?)\)", prompt)[1]
    sizes = [int(size) for size in re.findall(r"(\d+) cards", stocks)]
    deck = {"numbers": top, "copies": copies, "wilds": wilds}
    if top == 13:
        deck = {"deck": "three_decks", "jokers_per_deck": wilds // 3}
    return Rules(
        number(r"table of (\d)", prompt),
        stock_size=max(sizes),
        head_start=[max(sizes) - size for size in sizes] if len(sizes) > 1 else (),
        partners="are partners" in prompt,
        hand_size=number(r"up to (\d) cards", prompt),
        build_piles=number(r"build piles \(B.*?(\d)\)", prompt),
        discard_piles=number(r"discard piles \(D.*?(\d)\)", prompt),
        forced_ones="numbered 1" in prompt,
        no_wild_discards="not discard a wild" in prompt,
        visible_discards="top" if "only the top card of" in prompt else "all",
        blocked="draw" if "it is a draw" in prompt else "fewest",
        **deck,
    )


def cards(text):
    return [{"W": 0, "?": None}[word] if word in "W?" else int(word) for word in text.split()]


def pile_of(height, piles, wild_for):
    laid = list(range(1, height + 1)) * piles
    for card in cards(wild_for or ""):
        laid[laid.index(card)] = 0
    return laid


def view_in(prompt):
    rules, seats = rules_in(prompt), []
    hand = cards(re.search(r"hand \[(.*?)\]", prompt)[1])
    for seat in range(rules.players):
        line = re.search(rf"^Seat {seat} \(.*", prompt, re.MULTILINE)[0]
        stock = re.search(r"shows (\w+) \((\d+) left", line)
        seats.append(
            {
                "stock_top": stock and cards(stock[1])[0],
                "stock_size": int(stock[2]) if stock else 0,
                "hand_size": len(hand) if "(you)" in line else number(r"(\d) in hand", line),
                "discards": list(map(cards, re.findall(r"D\d \[(.*?)\]", line))),
            }
        )
    builds = re.findall(r"B\d needs (\d+)(?: \(W for (.*?)\))?", prompt)
    completed = re.search(r"Completed piles: (\d+)(?: \(W for (.*?)\))?", prompt)
    table = {
        "rules": rules.to_dict(),
        "seat": number(r"You are seat (\d)", prompt),
        "hand": hand,
        "seats": seats,
        "builds": [pile_of(int(needs) - 1, 1, wild_for) for needs, wild_for in builds],
        "completed": pile_of(rules.top, int(completed[1]), completed[2]),
        "draw_size": number(r"Draw pile: (\d+)", prompt),
    }
    return View.from_dict(table)


def plan_for(prompt):
    view, planner, moves = view_in(prompt), skipbo_agents.load("planner"), []
    while view.moves:
        action = planner.act(view)
        moves.append(next(move for move in view.moves if move.action == action))
        view = view.after(action)
    return f"<think>MOVES: pass</think>I have a plan.\n**MOVES: {', '.join(map(str, moves))}**"


def completion(text, finish_reason="stop", **more):
    choice = {"message": {"content": text, **more}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


def planning(request):
    return completion(plan_for(request["messages"][0]["content"]))


class Server(ThreadingHTTPServer):
    """`answer` makes a status and a body from a request. With None, it hangs up."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = planning, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def agent(self, more=""):
        return f"llm(model='mock', base_url='{self.url}'{more and ', '}{more})"

    def handle_error(self, *_):
        """The client may have given up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"]})
        if answer := self.server.answer(request):
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(answer[1]).encode())

    def log_message(self, *_):
        pass
