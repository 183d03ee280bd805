"""Print the benchmark tables: `python -m tests.benchmarks [topic ...]`.

Each `bench_*` module here is a topic, with a generator `rows()` of `timing.Row`.
"""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

os.environ["TQDM_DISABLE"] = "1"
modules = pkgutil.iter_modules([str(Path(__file__).parent)])
topics = [module.name[6:] for module in modules if module.name.startswith("bench_")]
if unknown := set(sys.argv[1:]) - set(topics):
    sys.exit(f"No such topic: {', '.join(sorted(unknown))}. Choose from: {', '.join(topics)}.")

for topic in sys.argv[1:] or topics:
    print(f"\n{topic}\n\n| job | lib | beside | result | target |\n|---|---|---|---|---|")
    for row in importlib.import_module(f"tests.benchmarks.bench_{topic}").rows():
        print("|", " | ".join(row), "|", flush=True)
