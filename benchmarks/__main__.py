"""Run the benchmarks that are named, or all, each in a process of its own: python -m benchmarks [NAME ...]"""

import subprocess
import sys
from pathlib import Path

SHARED = {"__main__", "harness", "models"}

names = sys.argv[1:] or sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - SHARED)
failed = []
for name in names:
    print(f"## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
