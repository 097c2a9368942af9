/* Images and samplers are pointers by the time the library is linked, but OpenCL C cannot cast
 * them. image.cl declares the first function here with each of their types as its parameter. */
#include "overloads.h"

INLINE private void *__pointer_behind(private void *handle) { return handle; }

/* Clang calls this for a sampler that is given as a constant. */
INLINE private void *__translate_sampler_initializer(int bits) {
    return (private void *)(ulong)bits;
}
