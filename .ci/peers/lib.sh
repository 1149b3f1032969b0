# Shared by the parts of .ci/interop that run a server. Source it.

PEERS=${PEERS:-$HOME/.cache/triptych-peers}
scratch=$(mktemp -d)
server=
trap finish EXIT

# install NAME REQUIREMENT… makes the virtual environment $PEERS/NAME, once.
install() {
	local venv=$PEERS/$1
	shift
	[ "$(cat "$venv/installed" 2>/dev/null)" = "$*" ] && return
	local uv=$PEERS/uv/bin/uv
	[ -x "$uv" ] || python3 -m pip install --quiet --disable-pip-version-check --no-compile --upgrade --target "$PEERS/uv" uv
	"$uv" venv --quiet --clear --no-python-downloads --python "$(python3 -c 'import sys; print(sys.executable)')" "$venv"
	"$uv" pip install --quiet --python "$venv/bin/python" "$@"
	echo "$*" >"$venv/installed"
}

free_port() {
	python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# isolated [NAME=VALUE…] COMMAND… runs in $scratch, with none of the user's keys or
# settings, and with telemetry and the downloads of price lists off.
isolated() {
	cd "$scratch" && exec env -i PATH="$PATH" HOME="$scratch" PYTHONPATH="$scratch" TMPDIR="$scratch" LANG=C.UTF-8 \
		DO_NOT_TRACK=true LANGSMITH_TRACING=false LITELLM_LOCAL_MODEL_COST_MAP=True LANGFLOW_MODELS_DEV_REFRESH=false "$@"
}

# start_server READY_URL [NAME=VALUE…] COMMAND… returns once READY_URL answers.
start_server() {
	local ready=$1
	shift
	set -m # a process group of its own, so that its workers end with it
	isolated "$@" >"$scratch/server.log" 2>&1 </dev/null &
	server=$!
	set +m
	for _ in $(seq 900); do
		curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null "$ready" && return
		kill -0 "$server" 2>/dev/null || break
		sleep 1
	done
	echo "the server did not come up at $ready" >&2
	return 1
}

stop_server() {
	kill -KILL -- "-$server" 2>/dev/null || true
	wait "$server" 2>/dev/null || true
	server=
}

finish() {
	local status=$?
	if [ -n "$server" ]; then
		stop_server
		[ "$status" = 0 ] || tail -n 40 "$scratch/server.log"
	fi
	rm -rf "$scratch"
}
