"""The python back end: generated Python, specialised to what the evaluator has seen.

Each assumption is a guard. When one fails, the evaluator finishes the call, from the middle of the
statement; so the code raises no error that a kernel does not.

    functions    a whole call or loop; `blocks` has its shape, and `steps` its statements
    expressions  operations; `assignments` has those that set names, and `changes` those in place
    primitives   calls of primitives; `scalars` and `vectors` have the cases for single items
    lists        loops over the items of short vectors; `listwise` has their cases
    names        dots, ⍎ and ⎕NC; `dotted` makes their phrases into nested functions
    writer       the text, and what is known at each line; `atoms` are its values
    units        the compiled code, and the way back from it to the evaluator
    items        what the code calls for one item; `attempts` for a few
    updates      what it calls for changes in place
"""
