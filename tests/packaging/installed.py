"""The least that an installed package must do. Usage: installed.py DEVICE"""

import sys

import tamis

values, indices = tamis.topk([1.0, 7.0, 3.0, 9.0], 2, device=sys.argv[1])
assert (list(values), list(indices)) == ([9, 7], [3, 1])
print("the package works on", sys.argv[1])
