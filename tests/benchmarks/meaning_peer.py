"""sentence-transformers, for meaning.py. It answers each line of JSON on standard input with one of its own."""

import json
import os
import sys
import time

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

import torch  # type: ignore[import-not-found]
from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]


def main(folder: str) -> None:
    model = SentenceTransformer(folder, device="cpu").float()
    for line in sys.stdin:
        request = json.loads(line)
        torch.set_num_threads(request["threads"])
        start = time.perf_counter()
        vectors = model.encode(request["texts"], batch_size=request["batch_size"], normalize_embeddings=True)
        seconds = time.perf_counter() - start
        tokens = sum(len(ids) for ids in model.tokenizer(request["texts"], truncation=True)["input_ids"])
        print(json.dumps({"seconds": seconds, "tokens": tokens, "vectors": vectors.tolist()}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
