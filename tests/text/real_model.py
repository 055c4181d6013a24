"""A small real model plays through a real server, `transformers serve`. Run by `make test-llm`."""

import socket
import subprocess
import sys
import time

import skipbo_agents
from skipbo_env import Rules

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

with socket.create_server(("127.0.0.1", 0)) as unused:
    port = unused.getsockname()[1]
serve = ["-m", "transformers.cli.transformers", "serve", "--host", "127.0.0.1", "--port", str(port)]
server = subprocess.Popen([sys.executable, *serve, "--dtype", "float32"])
try:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(1)
    agent = (
        f"llm(model='{MODEL}', base_url='http://127.0.0.1:{port}/v1', temperature=0, max_tokens=64)"
    )
    result = skipbo_agents.evaluate(
        {"SmolLM2-135M": agent, "random": "random"}, games=20, rules=Rules.preset("mini")
    )
finally:
    server.terminate()
print(result)
assert result.agents[0].usage["reply_tokens"] > 0
