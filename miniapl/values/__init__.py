"""What APL programs compute with.

arrays     `Array`, and the constructors that keep it in normal form; start here
listed     arrays held in Python's lists, for code that takes small steps
packed     arrays of simple vectors, stored end to end
numbers    the range of numbers, and tolerant equality; `decimals` has those of ⎕FR 1287
headroom   whether memory is nearly full, and pauses of the garbage collector
functions  functions, operators and trains as values
"""
