"""Usage: timed.py LIMIT_IN_SECONDS COMMAND...  Prints the command's times, peak memory and exit status as JSON."""

import json
import os
import subprocess
import sys
import threading
import time

start = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
limit = threading.Timer(float(sys.argv[1]), child.kill)
limit.start()
_, status, usage = os.wait4(child.pid, 0)
seconds = time.perf_counter() - start
limit.cancel()
figures = {"seconds": seconds, "processor": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss * 1024 / 1e6}
print(json.dumps({**figures, "status": status}))
