"""NAME KIND PORT CONNECTIONS SECONDS [PATH]: asks in a closed loop, and logs each time in NAME.log.

KIND is http or tls, which keep their connections, once, which does not, or redis."""

import socket
import ssl
import sys
import threading
import time

name, kind, port, connections, seconds, path = (*sys.argv[1:], "/")[:6]
ASK = f"EVAL 'for i = 1, {path} do end' 0\r\n" if kind == "redis" else \
    f"GET {path} HTTP/1.1\r\nHost: x\r\nAccept-Encoding: gzip\r\n\r\n"
times = []


def connect():
    plain = socket.create_connection(("127.0.0.1", int(port)))
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls.wrap_socket(plain) if kind == "tls" else plain


def is_whole(answer):
    return answer.endswith(b"\r\n" if kind == "redis" else (b"ok", b"\r\n0\r\n\r\n"))


def keep_asking():
    kept = kind != "once" and connect()
    all_connected.wait()
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        began, answer = time.monotonic_ns(), b""
        connection = kept or connect()
        connection.sendall(ASK.encode())
        while not is_whole(answer):
            answer += connection.recv(1 << 20) or sys.exit(f"a cut answer: {answer}")
        times.append(time.monotonic_ns() - began)
        if not kept:
            connection.close()
            time.sleep(0.02)


with open("/proc/self/comm", "w") as comm:
    comm.write(name)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
all_connected = threading.Barrier(int(connections))
threads = [threading.Thread(target=keep_asking) for _ in range(int(connections))]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
with open(f"{name}.log", "w") as log:
    print(*times, sep="\n", file=log)
