"""Shell that starts real servers on loopback, and loads them."""

import sys

from .applications import APPLICATIONS


def serving(command, port):
    """It runs until the script ends."""
    return f"""
        {command} > /dev/null 2>> servers.log & servers="$servers $!"
        trap 'kill $servers; wait' EXIT
        until ss -Hltn sport = {port} | grep -q .; do kill -0 $! || exit; sleep 0.05; done
    """


def load(name, kind, port, connections, seconds, path="/"):
    return (f"{sys.executable} -S {APPLICATIONS}/load.py {name} {kind} {port} {connections} "
            f"{seconds} '{path}'")


def upstream(name, port, seconds):
    return serving(f"{sys.executable} -S {APPLICATIONS}/upstream.py {name} {port} {seconds}", port)


def nginx(port, settings, listen=""):
    paths = " ".join(f"{kind}_temp_path temporary;"
                     for kind in ("client_body", "fastcgi", "proxy", "uwsgi", "scgi"))
    return f"""cat > nginx.conf <<'TEXT'
        daemon off; user root; pid nginx.pid; events {{}}
        http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port} {listen}; {settings} }} }}
TEXT
    """ + serving('/usr/sbin/nginx -e stderr -p "$PWD" -c nginx.conf', port)
