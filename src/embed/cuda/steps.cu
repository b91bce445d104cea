#include "cuda/gpu.cuh"

const nf_embed_steps *nf::embed_steps() { return nullptr; }
