/* cl_khr_integer_dot_product. */
#include "overloads.h"

#define __weft_dot_su(x, y) __weft_dot_us(y, x)

#define DOT(signs, RESULT, A, B) \
    BUILTIN RESULT dot(A##4 a, B##4 b) { \
        if (__weft_has_dot_products()) return __weft_dot_##signs(as_uint(a), as_uint(b)); \
        int4 products = CAST(int, 4, a) * CAST(int, 4, b); \
        return products.x + products.y + products.z + products.w; \
    } \
    BUILTIN RESULT dot_acc_sat(A##4 a, B##4 b, RESULT sum) { return add_sat(dot(a, b), sum); } \
    BUILTIN RESULT dot_4x8packed_##signs##_##RESULT(uint a, uint b) { \
        return dot(AS(A##4, a), AS(B##4, b)); \
    } \
    BUILTIN RESULT dot_acc_sat_4x8packed_##signs##_##RESULT(uint a, uint b, RESULT sum) { \
        return dot_acc_sat(AS(A##4, a), AS(B##4, b), sum); \
    }

DOT(uu, uint, uchar, uchar)
DOT(ss, int, char, char)
DOT(us, int, uchar, char)
DOT(su, int, char, uchar)
