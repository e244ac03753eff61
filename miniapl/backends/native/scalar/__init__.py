"""Machine code for functions and loops that take many small steps.

A hot function or loop is compiled with all that it calls, as one program. Values keep their
dynamic types, as tagged words, so the program is right for any data; what the profiles have seen
only chooses which arithmetic is inline. A run is a transaction: it either ends well and then
changes the workspace, or is dropped and leaves the work to the other back ends.

    tiering      when to compile, and when to stop using the code; `operands`, for operators' loops.
                 Only these two are imported at first
    entering     a call or a frame, into a run and out again
    runs         one transaction, and what it asks of Python; `fallbacks` has the odd cases
    codegen/     from the IR to LLVM text, on top of `writing` and `arithmetic`
    programs     a program's tables; `functions` and `lookups` are what it knows and assumes
    library/     the routines that programs call; `translator` and `linker` compile them
    words        how a value is held; `objects` has the same for Python's own
"""
