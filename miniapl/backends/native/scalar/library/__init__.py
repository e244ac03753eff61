"""What compiled APL calls, in a small part of Python that `translator` turns into LLVM text.

None of it ever runs as Python. A variable is a 64-bit integer, a float or a truth value, `x.name`
is one of `words.FIELDS`, and `x[i]` is an item of a box. `machine` has the operations that are
built in.

A routine stands for a primitive. It borrows its arguments and owns its result. It handles only
plain cases, and gives DECLINED for the rest, errors included: the primitive itself is then asked.

    machine    the built-in operations, and the declaration of routines
    host       requests to Python, and polling for Ctrl-C
    memory     boxes, their kinds and their counts
    crossing   values from Python and back
    calling    calls of primitives, names and errors
    pervasion  scalar functions on arrays, compiled once for each function
    structure, selection, search, text, operators    the routines
    amending   updates in place
"""
