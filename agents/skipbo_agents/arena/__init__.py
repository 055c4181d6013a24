"""The arena: evaluations, tournaments and the standard benchmark.

A `Contest` says which games to play, and an `Entry` who plays. `referee` plays a chunk of deals
wherever `venue` sends it, `scoring` replays the actions into rows, and a `Tally` adds those up.
"""
