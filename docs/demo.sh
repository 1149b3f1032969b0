#!/usr/bin/env bash
# Remakes docs/demo.gif from a real run against the example server, sped up to about 25 seconds.
# Its arguments pick the model, which should be one that reasons:
#
#   docs/demo.sh --model ollama/smollm3 --tools dp-get,alarms --system-prompt 'Think briefly. Answer in one short sentence.' --temperature 0
#
# It needs the Debian packages tmux xvfb xauth xterm xdotool ffmpeg fonts-dejavu-core.
set -euo pipefail
[ -n "${IN_XVFB:-}" ] || IN_XVFB=1 exec xvfb-run -a -s '-screen 0 1600x1000x24' "$0" "$@"
docs=$(cd "$(dirname "$0")" && pwd)
columns=120 rows=30 seconds=25
question='Is the temperature of pump 2 above 80 degrees?'

work=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'terminal kill-server; rm -rf "$work"' EXIT

showing() { terminal capture-pane -p | grep -Eq "$1"; }
see() {
  for _ in $(seq 2400); do
    if showing "$1"; then return; fi
    sleep 0.5
  done
  echo "never on screen: $1" >&2
  exit 1
}

go build -C "$docs/.." -o "$work/" . ./docs/examples/plant
export LC_ALL=C.UTF-8 COLORTERM=truecolor XDG_CONFIG_HOME=$work/config XDG_DATA_HOME=$work/data
set -- --mcp "plant=$work/plant" "$@"
cd "$work"

# A local server reads the prompt once and caches it, so that the film has no long wait.
./triptych ask --max-tokens 1 "$@" "$question" >/dev/null || true

terminal new-session -d -x $columns -y $rows ./triptych --theme dark "$@" \; set status off
xterm -fa 'DejaVu Sans Mono' -fs 10 -bg '#1e1e2e' -fg '#cdd6f4' -geometry "${columns}x$rows+0+0" -e tmux -u -T RGB -S "$work/tmux" attach &
window=$(xdotool search --sync --onlyvisible --class xterm)
see 'plant .*tools'
ffmpeg -nostdin -loglevel error -f x11grab -draw_mouse 0 -framerate 2 -window_id "$window" -i "$DISPLAY" -c:v qtrle film.mov &
camera=$! began=$SECONDS

# A pause is a share of the time so far, since the film is sped up by as much.
pause() { sleep $((2 + (SECONDS - began) / 8)); }
for word in $question; do terminal send-keys -l "$word " && sleep 0.6; done
terminal send-keys BSpace Enter
see 'esc stop'
while see 'y once|tok/s +tab pane' && showing 'y once'; do
  pause
  terminal send-keys y
  sleep 2
done
pause
terminal send-keys Tab Tab Up Enter # The trace opens the last tool call.
pause
kill -INT $camera && wait $camera || true

took=$((SECONDS - began))
ffmpeg -nostdin -loglevel error -y -i film.mov \
  -vf "setpts=PTS*$seconds/$took,fps=8,split[a][b];[a]palettegen=max_colors=96[p];[b][p]paletteuse=dither=none" "$docs/demo.gif"
echo "The run took $took s."
