"""Times a comparison of two large models beside loading them. It runs in Opscope's own environment."""

import json
import sys
import time

import opscope

if __name__ == "__main__":
    opscope.diff(*[opscope.load(sys.argv[1])] * 2).to_dict()  # a small model, to import everything
    start = time.perf_counter()
    pair = [opscope.load(path) for path in sys.argv[2:]]
    loaded = time.perf_counter()
    opscope.diff(*pair).to_dict()
    print(json.dumps({"load": loaded - start, "diff": time.perf_counter() - loaded}))
