"""NumPy routines that know nothing of APL's rules.

`lookup` is exact search and grouping, `sorting` is order, `tables` reads many items from a table,
and `blas` multiplies matrices. `blocks` cuts work to fit the cache, and `cores` shares it among
threads. `natively` is how a primitive offers a large loop to native code, without importing a back
end.
"""
