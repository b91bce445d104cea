#include "cuda/gpu.cuh"

const nf_barycenter_steps *nf::barycenter_steps() { return nullptr; }
