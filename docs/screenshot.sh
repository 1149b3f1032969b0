#!/usr/bin/env bash
# Remakes docs/screenshot.png from a real run against the example server.
# Its arguments pick the model:
#
#   docs/screenshot.sh --model local/granite-4.0-350m.gguf
#
# It needs tmux and the Debian packages xvfb xauth xterm xdotool x11-apps netpbm fonts-dejavu-core.
set -euo pipefail
docs=$(cd "$(dirname "$0")" && pwd)
columns=132 rows=35

work=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'terminal kill-server; rm -rf "$work"' EXIT

see() {
  for _ in $(seq 600); do
    if terminal capture-pane -p | grep -Eq "$1"; then return; fi
    sleep 0.5
  done
  echo "never on screen: $1" >&2
  exit 1
}
say() { terminal send-keys -l "$1" && sleep 0.3 && terminal send-keys Enter; }
turn() {
  say "$1"
  see 'y once'
  sleep 1
  terminal send-keys y
  see 'tok/s +tab pane'
}

go build -C "$docs/.." -o "$work/" . ./docs/examples/plant
export LC_ALL=C.UTF-8 COLORTERM=truecolor XDG_CONFIG_HOME=$work/config XDG_DATA_HOME=$work/data
terminal new-session -d -x $columns -y $rows "$work/triptych" --theme dark --mcp "plant=$work/plant" "$@" \; set status off

see 'plant .*tools'
say '/call alarms'
see 'plant/alarms'
say '/call dp-get {"point":"P1.SPEED"}'
see 'plant/dp-get'
turn 'Why is pump 2 alarming?'

# shellcheck disable=SC2016 # the inner shell expands these
xvfb-run -a -s '-screen 0 1800x1100x24' sh -c '
  xterm -fa "DejaVu Sans Mono" -fs 11 -bg "#1e1e2e" -fg "#cdd6f4" -geometry "$1+0+0" -e tmux -u -T RGB -S "$2" attach &
  window=$(xdotool search --sync --onlyvisible --class xterm)
  sleep 2
  xwd -silent -id "$window" | xwdtopnm | pnmdepth 255 | pnmtopng >"$3"
  kill $!' sh "${columns}x$rows" "$work/tmux" "$docs/screenshot.png"
