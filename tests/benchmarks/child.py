"""The fresh process of one measurement: `python -m tests.benchmarks.child MODULE:FUNCTION FILE`.

FILE holds the pickled arguments, and then the result.
"""

import pickle
import pkgutil
import sys
from pathlib import Path

if __name__ == "__main__":
    function, file = pkgutil.resolve_name(sys.argv[1]), Path(sys.argv[2])
    file.write_bytes(pickle.dumps(function(*pickle.loads(file.read_bytes()))))
