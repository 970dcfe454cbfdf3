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


def serve():
    name_thread("request")
    for _ in range(100):
        time.sleep(0.0001)  # the wait for the GIL


def contend():
    done = threading.Event()
    threading.Thread(target=crunch, args=[done]).start()
    (request := threading.Thread(target=serve)).start()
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
