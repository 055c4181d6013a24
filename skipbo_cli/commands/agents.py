"""`skipbo agents`."""

from skipbo_cli.output import stdout

_YOUR_OWN = """
Your own agent goes wherever one of these does:
  runs/a                 a run's folder, or a .safetensors file
  model.zip              a MaskablePPO model (loading it runs code)
  my.py:Bot              a class with act(view), or a function of the view (runs code)
  "my.py:Bot(risk=0.3)"  with arguments, as in "champion(level=2)"
  package.module:Bot     from a module that Python can import

Compare two with: skipbo eval planner greedy"""


def agents() -> None:
    """List the shipped agents, from the weakest to the strongest."""
    from skipbo_agents.shipped import SHIPPED

    width = max(map(len, SHIPPED))
    for name, shipped in SHIPPED.items():
        stdout.print(f"{name:{width}}  {shipped.idea}")
    stdout.print(_YOUR_OWN)
