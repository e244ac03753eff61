"""What running code shares, whichever back end runs it.

registry    the one declaration of each primitive, operator and system name
sessions    the state of a workspace; `context` finds the current one, and its `settings`
namespaces  cells and scopes; `dots` and `paths` reach into them, and `collecting` frees them
frames      the stack, which `traps`, `lending` and `unhiding` read
statements  what assignments and control structures do with values
arguments   reading a value as the counts, axes or text that a primitive needs
limits      how large and how deep things may get; `recursion` sets Python's own limit
caching     the folder for what is kept between runs
forks       work that a fork and Ctrl-C wait for
"""
