/* NVIDIA's driver, and the GPUs that we can use. Looking for them creates no CUDA context. */
#pragma once

enum { MAX_GPUS = 64, GPU_NAME_BYTES = 256 };

typedef struct {
    int device; /* a CUdevice */
    char name[GPU_NAME_BYTES];
} Gpu;

/* The first call looks for them. With WEFTCL_LOG=errors it says why any is left out. */
unsigned gpu_count(void);
const Gpu *gpu_at(unsigned index);
/* A function of libcuda. Only for a machine that has a GPU. */
void *cuda_function(const char *name);
