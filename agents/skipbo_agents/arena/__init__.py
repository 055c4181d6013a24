"""The arena: evaluations, tournaments and the standard benchmark.

`run` has the games played (`play`), adds them up (`stats`), saves them (`storage`) and gives the
result (`reports`).
"""
