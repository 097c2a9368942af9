/* Written by `python -m tools.coefficients`; do not edit. An error is the largest relative error
 * of the formula in exact arithmetic, in units of 2^-24. */
#pragma once

#define PI (0x1.921fb6p+1f)
#define PI_REST_HIGH (-0x1.777a5cp-24f)
#define PI_REST_LOW (-0x1.ee59dap-49f)
#define INVERSE_PI (0x1.45f306p-2f)
#define LN_2 (0x1.62e43p-1f)
#define LN_2_HIGH (0x1.62e4p-1f)
#define LN_2_LOW (0x1.7f7d1cp-20f)
#define LOG10_2_HIGH (0x1.344p-2f)
#define LOG10_2_LOW (0x1.3509f8p-18f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define TWELFTH_HIGH (0x1.555554p-4f)
#define TWELFTH_LOW (0x1.555556p-28f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define CBRT_2 (0x1.428a3p+0f)
#define ERF_LIMIT (0x1.fp+1f)
#define ERFC_LIMIT (0x1.48p+3f)
#define GAMMA_LIMIT (0x1.8p+5f)
#define GAMMA_SHIFT (0x1p+1f)
#define STIRLING_START (0x1p+3f)
#define STIRLING_OFFSET (0x1.acfe3ap-2f)

/* exp(x) = 1 + x + x^2 P(x).
 * On [-0.3468, 0.3468], with error 1.8. */
HELPER float exp_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.105fdep-7f;
    sum = sum * x + 0x1.572a48p-5f;
    sum = sum * x + 0x1.5557b4p-3f;
    sum = sum * x + 0x1.fffdfcp-2f;
    return sum;
}

/* expm1(x) = x + x^2 P(x).
 * On [-0.3468, 0.3468], with error 0.23. */
HELPER float expm1_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.6b9c86p-10f;
    sum = sum * x + 0x1.122552p-7f;
    sum = sum * x + 0x1.5556f2p-5f;
    sum = sum * x + 0x1.5554b4p-3f;
    sum = sum * x + 0x1.fffffep-2f;
    return sum;
}

/* 2^x = 1 + x P(x).
 * On [-0.5, 0.5], with error 1.6. */
HELPER float exp2_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.5be37cp-10f;
    sum = sum * x + 0x1.3ce942p-7f;
    sum = sum * x + 0x1.c6b6c8p-5f;
    sum = sum * x + 0x1.ebf9cp-3f;
    sum = sum * x + 0x1.62e42ap-1f;
    return sum;
}

/* 10^x = 1 + x P(x).
 * On [-0.1506, 0.1506], with error 0.044. */
HELPER float exp10_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.a63d3ep-3f;
    sum = sum * x + 0x1.156a38p-1f;
    sum = sum * x + 0x1.2bd9fep+0f;
    sum = sum * x + 0x1.046f9cp+1f;
    sum = sum * x + 0x1.53524ap+1f;
    sum = sum * x + 0x1.26bb1cp+1f;
    return sum;
}

/* log((2 + x) / (2 - x)) = x + x^3 / 12 + x^5 P(x^2).
 * On [0, 0.3432], with error 0.028. */
HELPER float log_extended_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.2f545ep-9f;
    sum = sum * x + 0x1.997b4p-7f;
    return sum;
}

/* cbrt(x) = P(x).
 * On [0.7071, 1.4143], with error 1.1e+04. */
HELPER float cbrt_estimate(float x) {
#pragma clang fp contract(on)
    float sum = -0x1.b832a8p-4f;
    sum = sum * x + 0x1.1b77e6p-1f;
    sum = sum * x + 0x1.1b8014p-1f;
    return sum;
}

/* sin(x) = x + x^3 P(x^2).
 * On [0, 1.61], with error 0.17. */
HELPER float sin_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.5c1472p-19f;
    sum = sum * x - 0x1.9f51a6p-13f;
    sum = sum * x + 0x1.110e3p-7f;
    sum = sum * x - 0x1.555548p-3f;
    return sum;
}

/* tan(x) = x N(x^2) / D(x^2).
 * On [0, 0.825], with error 0.49. */
HELPER float tan_numerator(float x) {
#pragma clang fp contract(on)
    float sum = -0x1.8886bep-4f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

HELPER float tan_denominator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.3ebd58p-7f;
    sum = sum * x - 0x1.b7773p-2f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

/* asin(x) = x + x^3 P(x^2).
 * On [0, 0.5], with error 0.081. */
HELPER float asin_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.5959aap-5f;
    sum = sum * x + 0x1.8c415ap-6f;
    sum = sum * x + 0x1.747b72p-5f;
    sum = sum * x + 0x1.330206p-4f;
    sum = sum * x + 0x1.5555c8p-3f;
    return sum;
}

/* atan(x) = x + x^3 P(x^2).
 * On [0, 1], with error 0.28. */
HELPER float atan_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.7ec2e6p-9f;
    sum = sum * x - 0x1.0c2452p-6f;
    sum = sum * x + 0x1.61f776p-5f;
    sum = sum * x - 0x1.3553f8p-4f;
    sum = sum * x + 0x1.b4dfdcp-4f;
    sum = sum * x - 0x1.230abp-3f;
    sum = sum * x + 0x1.9978eep-3f;
    sum = sum * x - 0x1.5554dcp-2f;
    return sum;
}

/* sinh(x) = x + x^3 P(x^2).
 * On [0, 1], with error 0.4. */
HELPER float sinh_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.ab3fdp-13f;
    sum = sum * x + 0x1.10f768p-7f;
    sum = sum * x + 0x1.555598p-3f;
    return sum;
}

/* erf(x) = x N(x^2) / D(x^2).
 * On [0, 3.875], with error 0.9. */
HELPER float erf_numerator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.1ac192p-19f;
    sum = sum * x + 0x1.2a38c4p-12f;
    sum = sum * x + 0x1.dd1b9p-9f;
    sum = sum * x + 0x1.ad030cp-5f;
    sum = sum * x + 0x1.7f525cp-3f;
    sum = sum * x + 0x1.20dd74p+0f;
    return sum;
}

HELPER float erf_denominator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.443732p-15f;
    sum = sum * x + 0x1.29e826p-10f;
    sum = sum * x + 0x1.e23746p-7f;
    sum = sum * x + 0x1.ce17b4p-4f;
    sum = sum * x + 0x1.ff3012p-2f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

/* erfc(x) = exp(-x^2) N(x) / D(x).
 * On [0, 10.25], with error 2.8. */
HELPER float erfc_numerator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.b3999ep-20f;
    sum = sum * x + 0x1.513d76p-4f;
    sum = sum * x + 0x1.bc8eaep-2f;
    sum = sum * x + 0x1.eed9bap-1f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

HELPER float erfc_denominator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.2b1386p-3f;
    sum = sum * x + 0x1.893ac4p-1f;
    sum = sum * x + 0x1.cc4e0ep+0f;
    sum = sum * x + 0x1.0c24e8p+1f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

/* gamma(x + 1) = t^(x + 1/2) exp(-t) N(x) / D(x), where t = x + GAMMA_SHIFT.
 * On [0, 48], with error 0.44. */
HELPER float gamma_numerator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.074666p-1f;
    sum = sum * x + 0x1.a3c472p+1f;
    sum = sum * x + 0x1.c6f5c2p+2f;
    sum = sum * x + 0x1.4e63f8p+2f;
    return sum;
}

HELPER float gamma_denominator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.a42048p-3f;
    sum = sum * x + 0x1.1608a8p+0f;
    sum = sum * x + 0x1.e1847ap+0f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

/* lgamma(x + 1) = x (x - 1) N(x) / D(x).
 * On [0, 7], with error 0.88. */
HELPER float lgamma_numerator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.cf426ep-15f;
    sum = sum * x + 0x1.e0ce7ap-7f;
    sum = sum * x + 0x1.aff284p-3f;
    sum = sum * x + 0x1.618fd2p-1f;
    sum = sum * x + 0x1.2788dp-1f;
    return sum;
}

HELPER float lgamma_denominator(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.1d2b06p-8f;
    sum = sum * x + 0x1.f2b262p-4f;
    sum = sum * x + 0x1.91e85cp-1f;
    sum = sum * x + 0x1.9f0918p+0f;
    sum = sum * x + 0x1p+0f;
    return sum;
}

/* lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING_OFFSET + P(1 / x^2) / x.
 * On [8, 1000], with error 0.001. */
HELPER float stirling_tail(float x) {
#pragma clang fp contract(on)
    float sum = -0x1.68ad8ep-9f;
    sum = sum * x + 0x1.5554fep-4f;
    return sum;
}

/* log(1 + x) = x + x^2 P(x).
 * On [-0.2929, 0.4143], with error 0.51. */
HELPER float log_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.65edaap-4f;
    sum = sum * x - 0x1.250d46p-3f;
    sum = sum * x + 0x1.31807p-3f;
    sum = sum * x - 0x1.535b2ep-3f;
    sum = sum * x + 0x1.98d322p-3f;
    sum = sum * x - 0x1.0004acp-2f;
    sum = sum * x + 0x1.5556f2p-2f;
    sum = sum * x - 0x1.fffffap-2f;
    return sum;
}

/* 2^x = 1 + x P(x).
 * On [-0.5, 0.5], with error 47. */
HELPER float native_exp2_tail(float x) {
#pragma clang fp contract(on)
    float sum = 0x1.3a03c8p-7f;
    sum = sum * x + 0x1.c9fc74p-5f;
    sum = sum * x + 0x1.ec0374p-3f;
    sum = sum * x + 0x1.62e12cp-1f;
    return sum;
}

/* log2(1 + x) = x P(x).
 * On [-0.2929, 0.4143], with error 1.2e+02. */
HELPER float native_log2_tail(float x) {
#pragma clang fp contract(on)
    float sum = -0x1.a6244ep-3f;
    sum = sum * x + 0x1.45d182p-2f;
    sum = sum * x - 0x1.774bcp-2f;
    sum = sum * x + 0x1.eb544ap-2f;
    sum = sum * x - 0x1.7141fp-1f;
    sum = sum * x + 0x1.7154e4p+0f;
    return sum;
}

/* sin(pi x) = x P(x^2).
 * On [0, 0.5], with error 19. */
HELPER float native_sinpi_tail(float x) {
#pragma clang fp contract(on)
    float sum = -0x1.1d2624p-1f;
    sum = sum * x + 0x1.4584c2p+1f;
    sum = sum * x - 0x1.4ab57cp+2f;
    sum = sum * x + 0x1.921f98p+1f;
    return sum;
}
