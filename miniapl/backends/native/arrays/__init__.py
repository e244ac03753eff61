"""Native kernels over whole arrays.

    ledger     times the NumPy way of doing a job, and takes the native way once that has paid
    outlines   a function without its data: what a plan is made from, and kept under
    tracer     runs a phrase or a function on lazy arrays, with `operators` for derived functions
    lazy       arrays that only say how to get an item; `views` rearranges them, `folds` reduces
    kernel     the LLVM text of one kernel: nested loops over vectors
    plans      the kernels that make one result
    routines/  kernels that stand in for the inner loop of one primitive
    launching  calls a kernel, on all the cores if it is large

Work is offered through `kernels/natively.py`.
"""
