"""Usage: small_cases.py OUT.json CASES.json...

Copies the cases that a simulator gets through quickly: those whose tensors are all inline.
"""

import json
import sys
from pathlib import Path

out, *paths = map(Path, sys.argv[1:])
cases = [case for path in paths for case in json.loads(path.read_text())]
small = [
    case
    for case in cases
    if all("data" in t for part in ("inputs", "expect") for t in case.get(part, {}).values())
]
out.write_text(json.dumps(small))
