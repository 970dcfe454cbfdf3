"""NAME PORT SECONDS: a web server with a thread for each connection, whose answers take so long."""

import socket
import sys
import threading
import time


def serve(connection):
    while connection.recv(4096):
        time.sleep(float(sys.argv[3]))
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")


with open("/proc/self/comm", "w") as comm:
    comm.write(sys.argv[1])
listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
while True:
    threading.Thread(target=serve, args=[listener.accept()[0]]).start()
