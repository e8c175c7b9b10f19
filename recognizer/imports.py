"""The lock under which library code imports heavy modules on first use.

numba, SciPy and scikit-learn import themselves in circles. When two threads enter one of them by different
modules, Python avoids a deadlock by handing one thread a half-built module, which raises ImportError.
"""

import os
import threading

IMPORT_LOCK = threading.RLock()

# A child must not inherit the lock from a thread that it does not have.
os.register_at_fork(
    before=IMPORT_LOCK.acquire, after_in_parent=IMPORT_LOCK.release, after_in_child=IMPORT_LOCK.release
)
