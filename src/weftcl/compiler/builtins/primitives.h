/* What the built-in library asks of a target. Everything else is plain OpenCL C and LLVM's
 * target-independent intrinsics. */
#pragma once

#define PURE __attribute__((const))
#define COLLECTIVE __attribute__((convergent))

/* Any `dim` above 2 counts as 2. */
PURE size_t __weft_global_id(uint dim);
PURE size_t __weft_local_id(uint dim);
PURE size_t __weft_group_id(uint dim);
PURE size_t __weft_global_size(uint dim);
PURE size_t __weft_local_size(uint dim);
PURE size_t __weft_enqueued_local_size(uint dim);
PURE size_t __weft_group_count(uint dim);
PURE size_t __weft_global_offset(uint dim);
PURE uint __weft_work_dim(void);

/* Waits for the work-group, and orders all of its memory accesses. */
COLLECTIVE void __weft_barrier(void);

/* 8 bytes for each work-item of the group, for the work-group collectives. */
PURE local ulong *__weft_group_scratch(void);

/* A sub-group is a run of this many consecutive linear local ids: a constant power of two. */
PURE uint __weft_sub_group_size(void);
/* The quotient and the remainder of the caller's own linear local id and that size. */
PURE uint __weft_sub_group_of(uint linear_id);
PURE uint __weft_lane_of(uint linear_id);
/* Bit n is set if lane n of the caller's sub-group makes this call together with the caller. */
COLLECTIVE uint __weft_active_lanes(void);
/* `members` has the lanes that make the call: the active ones, or all bits for all that exist.
 * The `value` of lane `lane`, which is below the size. Any value, if that lane is no member. */
COLLECTIVE uint __weft_shuffle(uint members, uint value, uint lane);
/* Bit n is set if lane n is a member and passed a `vote` other than 0. */
COLLECTIVE uint __weft_ballot(uint members, uint vote);
COLLECTIVE void __weft_sub_group_barrier(void);

/* The address space behind a generic pointer: 0 for private, 1 for global, 3 for local. */
PURE uint __weft_address_space(const generic void *pointer);

/* Constants, which choose between two ways to write a function. */
PURE bool __weft_has_fma(void);
PURE bool __weft_is_gpu(void);
PURE bool __weft_has_dot_products(void);
PURE bool __weft_has_ldexp(void);

/* Only if the target has them: dot products of two words' bytes, each word's signed or unsigned. */
PURE int __weft_dot_uu(uint x, uint y);
PURE int __weft_dot_us(uint x, uint y);
PURE int __weft_dot_ss(uint x, uint y);
/* Whether a CPU's estimates have 14 bits. Correcting one is then faster than its divider. */
PURE bool __weft_has_fine_estimates(void);

/* 1 / sqrt(x) and 1 / x, to at least 11 bits for normal x and results; exact for 0 and infinity.
 * A denormal x gives either a good estimate or that of a zero. */
PURE float __weft_rsqrt_estimate(float x);
PURE float __weft_reciprocal_estimate(float x);
/* Only on a GPU: one instruction each, to about 22 bits, with denormals as zero. */
PURE float __weft_exp2_estimate(float x);
PURE float __weft_log2_estimate(float x);
PURE float __weft_sin_estimate(float x);
PURE float __weft_cos_estimate(float x);

/* An image argument is a private pointer to this, whose `order` and `type` are constants.
 * A sampler is a pointer whose value is its CLK_* bits, a constant too. */
typedef struct {
    global uchar *data;
    ulong row_pitch, slice_pitch;
    int width, height, depth, array_size;
    int order, type;
} weft_image;
/* That of all the kernel's images, or 0 if they differ. */
PURE int __weft_common_channel_order(void);
PURE int __weft_common_channel_type(void);
