"""`skipbo agents`."""

from skipbo_cli.output import stdout

_YOUR_OWN = """
Your own agent goes wherever one of these does:
  runs/a                 a run's folder, or a .safetensors file
  "runs/a(sample=True)"  the same, drawing its moves by the policy's chances
  model.zip              a MaskablePPO model (loading it runs code)
  my.py:Bot              a class with act(view), or a function of the view (runs code)
  "my.py:Bot(risk=0.3)"  with arguments, as in "champion(level=2)"
  package.module:Bot     from a module that Python can import
  "cmd:node bot.js"      a program in any language (runs code)
  "llm(model='NAME', base_url='URL')"  a language model

Compare two with: skipbo eval planner greedy"""


def agents() -> None:
    """List the shipped agents, from the weakest to the strongest."""
    from skipbo_agents.shipped import SHIPPED

    width = max(map(len, SHIPPED))
    for name, shipped in SHIPPED.items():
        stdout.print(f"{name:{width}}  {shipped.idea}")
    twice = [f"{name} is {one.versioned}" for name, one in SHIPPED.items() if one.versioned]
    stdout.print(f"\nA name means the same moves in every release: {' and '.join(twice)}")
    stdout.print(_YOUR_OWN)
