"""Waits in known places, for the tests of stacks. It writes what `traceback` says of each."""

import json
import os
import sys
import threading
import time
import traceback


def name_thread(name):
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(name)


def tell(name):
    frames = traceback.extract_stack()[:-1]
    with open(f"trace-{name}.json", "w") as told:
        json.dump([[frame.name, f"{frame.filename}:{frame.lineno}"] for frame in frames], told)
    return 0.3


class Ledger:
    def größe_speichern(self, secret):
        time.sleep(tell("saver"))


def entries(depth):
    yield from entries(depth - 1) if depth else sorted([1], key=Ledger().größe_speichern)


def save():
    name_thread("saver")
    secret = bytes([104, 117, 110, 116, 101, 114, 50]).decode()
    return list(entries(20)), secret


def crunch(until):
    name_thread("cruncher")
    total = 0
    while not until.is_set():
        for number in range(10000):
            total += number * number


def serve(cruncher):
    """Goes on until the other thread has computed for half a second, however busy the machine is.
    With a real-time priority, it spends that time waiting for the GIL and not for a CPU."""
    name_thread("request")
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    computed = time.pthread_getcpuclockid(cruncher.ident)
    until = time.clock_gettime(computed) + 0.5
    while time.clock_gettime(computed) < until:
        time.sleep(0.0001)  # the wait for the GIL


def contend():
    done = threading.Event()
    (cruncher := threading.Thread(target=crunch, args=[done])).start()
    (request := threading.Thread(target=serve, args=[cruncher])).start()
    request.join()
    done.set()


if sys.argv[1] == "gil":
    contend()
elif sys.argv[1] == "fork" and os.fork():
    os.wait()
elif sys.argv[1] == "thread":
    (saver := threading.Thread(target=save)).start()
    saver.join()
else:
    save()
    os._exit(0)
