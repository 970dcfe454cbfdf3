"""Made-up connections for tests of requests, with every time known to the nanosecond."""

from .runs import MS, SECOND
from .scenes import HARDIRQ, NANOSLEEP, READ, SLEEPING, SOFTIRQ, Scene

EPOLL_WAIT = 232
FLAGS = ("server unix unread full finished connecting opened accepted closed unaccepted wildcard "
         "abstract taken").split()


class Served(Scene):
    """Task 10 is a server. Each task that a test starts has a CPU to itself, by its tid."""

    def __init__(self, comm="web", **options):
        super().__init__(comm, **options)
        self.connections = 0
        self.switch(1, 0, 10, cpu=10)

    def start(self, tid, comm, pid=None):
        self.task(tid, comm, pid)
        self.switch(1, 0, tid, cpu=tid)

    def wait(self, since, until, tid=10, call=EPOLL_WAIT, by=None, context=SOFTIRQ):
        """By default a packet ends it."""
        self.enter(since, call, tid, cpu=tid)
        self.switch(since, tid, 0, SLEEPING, cpu=tid)
        self.event("tskdispatch.wakeup", until, tid=by or 0, cpu=tid, target_tid=tid,
                   context=0 if by else context)
        self.switch(until, 0, tid, cpu=tid)
        self.leave(until, call, call != NANOSLEEP, tid, cpu=tid)

    def pause(self, since, until, tid=10):
        self.wait(since, until, tid, NANOSLEEP, context=HARDIRQ)


class End:
    """One end of a TCP connection. It counts the bytes, as the kernel does."""

    def __init__(self, scene, number, tid, is_server, port, peer):
        self.scene, self.number, self.tid, self.is_server = scene, number, tid, is_server
        self.received = self.sent = self.taken = 0
        addresses = [("192.0.2.1", port), (peer, 40000 + number)]
        own, other = addresses if is_server else addresses[::-1]
        self.names = {"origin": own[1], "local_address": own[0], "local_port": own[1],
                      "address": other[0], "port": other[1]}

    def record(self, event, ts, flags="", tid=None, context=0, **fields):
        flags = flags.split() + ["server"] * self.is_server + \
            ["unread"] * (self.received > self.taken)
        self.scene.event(
            f"socket.{event}", ts, tid=0 if context else tid or self.tid, cpu=tid or self.tid,
            context=context, flags=sum(1 << FLAGS.index(flag) for flag in flags),
            connection=self.number, received=self.received, sent=self.sent, **fields)

    def open(self, ts):
        self.record("state", ts, "opened", context=SOFTIRQ, origin=self.names["origin"])
        return self

    def accept(self, ts, tid=None):
        self.record("state", ts, "accepted", tid)

    def arrive(self, ts, size=100, flags=""):
        self.received += size
        self.record("arrive", ts, flags, context=SOFTIRQ)

    def read(self, ts, tid=None):
        self.taken = self.received
        self.record("read", ts, tid=tid, **self.names)

    def send(self, ts, size=100, flags="", tid=None):
        self.sent += size
        self.record("send", ts, flags, tid, **self.names)

    def close(self, ts):
        self.record("state", ts, "closed")

    def expect(self, since, until, size=100, call=EPOLL_WAIT):
        """Its task sleeps until data arrives, and reads it."""
        self.arrive(until, size)
        self.scene.wait(since, until, self.tid, call)
        self.read(until)


def accepted(scene, ts=10, tid=10, port=80, client="198.51.100.7"):
    """The server's end of a new connection."""
    scene.connections += 1
    end = End(scene, scene.connections, tid, True, port, client).open(ts)
    end.accept(ts)
    return end


def connected(scene, number, ts=10, tid=10, port=80):
    """The client's end of the connection with that number."""
    return End(scene, number, tid, False, port, "198.51.100.7").open(ts)


def steady(times, port=80, scene=None, tid=10):
    """A request each second, which computes for 1 ms and sleeps for the rest of its time."""
    scene = scene or Served()
    end, now = accepted(scene, tid=tid, port=port), 100
    for number, ns in enumerate(times, 1):
        end.expect(now, number * SECOND)
        if ns > MS:
            scene.pause(number * SECOND + MS, number * SECOND + ns, tid)
        now = number * SECOND + ns
        end.send(now)
    return scene


def blocked_loop():
    """The first request computes for 300 ms, and the second arrives 100 ms into that."""
    scene = Served()
    heavy, light = accepted(scene, client="203.0.113.9"), accepted(scene)
    heavy.expect(100, SECOND)
    light.arrive(SECOND + 100 * MS)
    heavy.send(SECOND + 300 * MS)
    light.read(SECOND + 300 * MS)
    light.send(SECOND + 301 * MS)
    return scene


def machines(skew):
    """A client, and the server of its one query. The round trip takes 2 ms."""
    here = Served("shop", trace_id=1, host="a", target=10)
    there = Served("db", trace_id=2, host="b")
    served = accepted(there, port=5432)
    asking = connected(here, served.number, port=5432)
    asking.send(SECOND)
    asking.expect(SECOND, SECOND + 302 * MS, call=READ)
    served.expect(100, skew, call=READ)
    there.pause(skew, skew + 300 * MS)
    served.send(skew + 300 * MS)
    return here, there
