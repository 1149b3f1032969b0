"""Downloads a model from Hugging Face by name and writes it as GGUF, with its own chat template.

    convert.py NAME OUTPUT.gguf Q8_0|Q4_0

llama.cpp's own converter needs PyTorch and is not in its conda package. This one
covers the dense Granite 4.0 models and SmolLM3.
"""
import json
import struct
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

# Each model_type has an architecture and a pre-tokenizer in llama.cpp.
FAMILIES = {"granitemoehybrid": (gguf.MODEL_ARCH.GRANITE, "dbrx"), "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe")}


def tensors(path):
    """Yields each tensor of a safetensors file of bfloat16, as float32 and under its name in Llama."""
    data = np.memmap(path, mode="r")
    (header_size,) = struct.unpack_from("<Q", data)
    header = json.loads(bytes(data[8 : 8 + header_size]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}"
        start, end = (8 + header_size + offset for offset in entry["data_offsets"])
        upper_halves = np.frombuffer(data[start:end], dtype="<u2").astype(np.uint32)
        weights = (upper_halves << 16).view(np.float32).reshape(entry["shape"])
        if "shared_mlp.input_linear" in name:  # Granite keeps two projections in one tensor.
            for part, half in zip(("gate", "up"), np.split(weights, 2)):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def interleave(weights, heads):
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbours."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, rows // heads // 2, columns).swapaxes(1, 2).reshape(rows, columns)


def write_tokenizer(writer, tokenizer, config):
    tokens = {i: (text, gguf.TokenType.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (added["content"], gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED)
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list([tokens[i][0] for i in range(config["vocab_size"])])
    writer.add_token_types([tokens[i][1] for i in range(config["vocab_size"])])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def main(name, output, quantization):
    folder = Path(snapshot_download(name, allow_patterns=["config.json", "tokenizer.json", "chat_template.jinja", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    architecture, pre_tokenizer = FAMILIES[config["model_type"]]
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType["MOSTLY_" + quantization])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if architecture == gguf.MODEL_ARCH.GRANITE:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
    writer.add_chat_template((folder / "chat_template.jinja").read_text())
    writer.add_tokenizer_pre(pre_tokenizer)
    write_tokenizer(writer, json.loads((folder / "tokenizer.json").read_text()), config)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for path in sorted(folder.glob("*.safetensors")):
        for source, weights in tensors(path):
            if source.endswith("q_proj.weight"):
                weights = interleave(weights, heads)
            elif source.endswith("k_proj.weight"):
                weights = interleave(weights, kv_heads)
            target = names.get_name(source, try_suffixes=(".weight",))
            if weights.ndim == 1:
                writer.add_tensor(target, weights)
            else:
                kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in source else quantization]
                writer.add_tensor(target, gguf.quantize(weights, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
