"""Shell that runs a real terminal, in tmux, and waits for what it shows."""

from .devices import CLEAN_UP

TERMINAL = CLEAN_UP + """
    tmux() { command tmux -S "$PWD/socket" -f /dev/null "$@"; }
    screen() { tmux capture-pane -p "$@"; }
    await() { until screen | grep -q "$1"; do sleep 0.1; done; }
    await_no() { while screen | grep -q "$1"; do sleep 0.1; done; }
    tmux new-session -d -x 100 -y 30 'bash --norc'; later "command tmux -S $PWD/socket kill-server"
"""
