/* The functions of the extensions that clang does not declare by itself.
 *
 * They are many, and few programs call them, so only a program that lacked one is given this. */
#pragma clang system_header

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define __WEFT_SHARED __attribute__((overloadable, convergent))

#ifdef cl_khr_work_group_uniform_arithmetic
#define __WEFT_SCANS(T, operation) \
    __WEFT_SHARED T work_group_reduce_##operation(T); \
    __WEFT_SHARED T work_group_scan_inclusive_##operation(T); \
    __WEFT_SHARED T work_group_scan_exclusive_##operation(T);
#define __WEFT_INTEGER_SCANS(T) \
    __WEFT_SCANS(T, mul) __WEFT_SCANS(T, and) __WEFT_SCANS(T, or) __WEFT_SCANS(T, xor)
__WEFT_INTEGER_SCANS(int)
__WEFT_INTEGER_SCANS(uint)
__WEFT_INTEGER_SCANS(long)
__WEFT_INTEGER_SCANS(ulong)
__WEFT_SCANS(half, mul)
__WEFT_SCANS(float, mul)
__WEFT_SCANS(double, mul)
__WEFT_SCANS(int, logical_and)
__WEFT_SCANS(int, logical_or)
__WEFT_SCANS(int, logical_xor)
#endif

#ifdef cl_intel_subgroups
#define __WEFT_SHUFFLES(T) \
    __WEFT_SHARED T intel_sub_group_shuffle(T, uint); \
    __WEFT_SHARED T intel_sub_group_shuffle_xor(T, uint); \
    __WEFT_SHARED T intel_sub_group_shuffle_up(T, T, uint); \
    __WEFT_SHARED T intel_sub_group_shuffle_down(T, T, uint);
#define __WEFT_VECTOR_SHUFFLES(T) \
    __WEFT_SHUFFLES(T) __WEFT_SHUFFLES(T##2) __WEFT_SHUFFLES(T##3) \
    __WEFT_SHUFFLES(T##4) __WEFT_SHUFFLES(T##8) __WEFT_SHUFFLES(T##16)
#define __WEFT_NARROW_SCANS(T, operation) \
    __WEFT_SHARED T intel_sub_group_reduce_##operation(T); \
    __WEFT_SHARED T intel_sub_group_scan_inclusive_##operation(T); \
    __WEFT_SHARED T intel_sub_group_scan_exclusive_##operation(T);
#define __WEFT_NARROW(T) \
    __WEFT_VECTOR_SHUFFLES(T) \
    __WEFT_SHARED T intel_sub_group_broadcast(T, uint); \
    __WEFT_NARROW_SCANS(T, add) __WEFT_NARROW_SCANS(T, min) __WEFT_NARROW_SCANS(T, max)
__WEFT_NARROW(char)
__WEFT_NARROW(uchar)
__WEFT_NARROW(short)
__WEFT_NARROW(ushort)
__WEFT_VECTOR_SHUFFLES(int)
__WEFT_VECTOR_SHUFFLES(uint)
__WEFT_VECTOR_SHUFFLES(float)
__WEFT_SHUFFLES(long)
__WEFT_SHUFFLES(ulong)
__WEFT_SHUFFLES(half)
__WEFT_SHUFFLES(double)

#define __WEFT_BLOCK(T, suffix, N) \
    __WEFT_SHARED T##N intel_sub_group_block_read##suffix##N(const __global T *); \
    __WEFT_SHARED T##N intel_sub_group_block_read##suffix##N(const __local T *); \
    __WEFT_SHARED T##N intel_sub_group_block_read##suffix##N(__read_only image2d_t, int2); \
    __WEFT_SHARED void intel_sub_group_block_write##suffix##N(__global T *, T##N); \
    __WEFT_SHARED void intel_sub_group_block_write##suffix##N(__local T *, T##N); \
    __WEFT_SHARED void intel_sub_group_block_write##suffix##N(__write_only image2d_t, int2, T##N); \
    __WEFT_WITH_READ_WRITE( \
        __WEFT_SHARED T##N intel_sub_group_block_read##suffix##N(__read_write image2d_t, int2); \
        __WEFT_SHARED void intel_sub_group_block_write##suffix##N(__read_write image2d_t, int2, \
                                                                  T##N);)
#define __WEFT_BLOCKS(T, suffix) \
    __WEFT_BLOCK(T, suffix, ) __WEFT_BLOCK(T, suffix, 2) \
    __WEFT_BLOCK(T, suffix, 4) __WEFT_BLOCK(T, suffix, 8)
__WEFT_BLOCKS(uint, )
__WEFT_BLOCKS(uchar, _uc)
__WEFT_BLOCKS(ushort, _us)
__WEFT_BLOCKS(uint, _ui)
__WEFT_BLOCKS(ulong, _ul)
__WEFT_BLOCK(uchar, _uc, 16)
__WEFT_BLOCK(ushort, _us, 16)
#endif

#pragma OPENCL EXTENSION cl_khr_fp16 : disable
