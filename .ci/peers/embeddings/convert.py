"""Downloads a BERT-shaped sentence encoder from Hugging Face by name and writes it as GGUF.

    convert.py NAME OUTPUT.gguf

llama.cpp's own converter needs PyTorch and is not in its conda package.
"""
import json
import struct
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download


def tensors(path):
    """Yields the float32 tensors of a safetensors file."""
    data = path.read_bytes()
    (header_size,) = struct.unpack_from("<Q", data)
    for name, entry in json.loads(data[8 : 8 + header_size]).items():
        if entry.get("dtype") == "F32":
            start, end = (8 + header_size + offset for offset in entry["data_offsets"])
            yield name, np.frombuffer(data[start:end], dtype="<f4").reshape(entry["shape"])


def write_vocabulary(writer, words):
    """WordPiece marks a word's later pieces; llama.cpp marks its first."""
    special = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
    writer.add_tokenizer_model("bert")
    writer.add_token_list([w if w in special else w[2:] if w.startswith("##") else "▁" + w for w in words])
    writer.add_token_types([gguf.TokenType.CONTROL if w in special else gguf.TokenType.NORMAL for w in words])
    writer.add_pad_token_id(words.index("[PAD]"))
    writer.add_unk_token_id(words.index("[UNK]"))
    writer.add_bos_token_id(words.index("[CLS]"))
    writer.add_sep_token_id(words.index("[SEP]"))


def main(name, output):
    folder = Path(snapshot_download(name, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]

    writer = gguf.GGUFWriter(output, "bert")
    writer.add_name(name)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    write_vocabulary(writer, sorted(vocabulary, key=vocabulary.get))

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for source, weights in tensors(folder / "model.safetensors"):
        if not source.startswith("pooler."):
            writer.add_tensor(names.get_name(source, try_suffixes=(".weight", ".bias")), weights)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
