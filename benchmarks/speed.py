"""DTW, MFCC and a whole evaluation against their peers, in one command."""

import subprocess
import sys

if __name__ == "__main__":
    for name in ("dtw", "mfcc", "evaluation"):
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
        print(flush=True)
