# Shared by the parts of .ci/interop that run a real model. Source it.
. .ci/peers/lib.sh

# install_conda NAME SPEC installs a program from conda-forge in $PEERS/NAME, once.
install_conda() {
	[ -d "$PEERS/$1/conda-meta" ] && return
	command -v micromamba >/dev/null || { echo "micromamba is needed to install $2" >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$PEERS/$1" --channel conda-forge "$2"
}

# install_model NAME QUANTIZATION makes a GGUF of a model on Hugging Face, once, and sets $model to its path.
install_model() {
	model=$PEERS/${1#*/}.gguf
	[ -f "$model" ] && return
	install gguf gguf huggingface_hub numpy
	HF_HUB_DISABLE_TELEMETRY=1 "$PEERS/gguf/bin/python" .ci/peers/llama/convert.py "$1" "$model.part" "$2"
	mv "$model.part" "$model"
}

# start_llama [FLAG…] serves $model with llama.cpp, and exports how tests reach it.
# It uses one thread, since more of them spin for each other on a busy machine.
start_llama() {
	install_conda llama 'llama.cpp=9222=cpu*'
	local port
	port=$(free_port)
	export LLAMA_URL=http://127.0.0.1:$port LLAMA_KEY=interop-key-0123 LLAMA_SERVER=$PEERS/llama/bin/llama-server LLAMA_MODEL=$model
	start_server "$LLAMA_URL/health" LLAMA_API_KEY="$LLAMA_KEY" \
		"$LLAMA_SERVER" -m "$model" --host 127.0.0.1 --port "$port" -np 1 -t 1 "$@"
}

# start_ollama NAME serves $model with Ollama under that name, and exports where.
# Ollama ignores a GGUF's template, so .ci/peers/ollama/NAME.tmpl says the same in Go's syntax.
start_ollama() {
	install_conda ollama 'ollama=0.24.0=cpu*'
	local host
	host=127.0.0.1:$(free_port)
	export OLLAMA_URL=http://$host
	printf 'FROM %s\nPARAMETER num_thread 1\nPARAMETER num_ctx 4096\nTEMPLATE """%s"""\n' \
		"$model" "$(cat ".ci/peers/ollama/$1.tmpl")" >"$scratch/Modelfile"
	start_server "$OLLAMA_URL" OLLAMA_HOST="$host" OLLAMA_MODELS="$PEERS/ollama-models" OLLAMA_NO_CLOUD=1 "$PEERS/ollama/bin/ollama" serve
	(isolated OLLAMA_HOST="$host" "$PEERS/ollama/bin/ollama" create "$1" --file Modelfile) 2>"$scratch/create.log" ||
		{ tail -n 3 "$scratch/create.log" >&2 && return 1; }
}
