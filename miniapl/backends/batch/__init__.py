"""Batching: a pure function runs once for all the items that an operator would give it.

drivers      make lanes of an operator's arguments, and assemble the results
chunks       runs them a few at a time, to suit the cache
purity       decides beforehand whether a function can have an effect
batches      the forms that a batch takes; `packing` converts them, `budget` sizes them
joining      puts together the batches of different lanes
calls        applies a function to batches, by the first of the `rules` that suits them
closures     finds the batches that an inner function refers to
interpreter  runs a dfn's `bodies`, with `lanes` or `blending` for its guards
tracing      spares a long fold or power the cost of interpreting each step
watching     stops a batch that is stuck on an item that the loop would never reach
"""
