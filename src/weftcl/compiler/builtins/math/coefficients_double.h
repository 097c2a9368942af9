/* Written by `python -m tools.coefficients`; do not edit. An error is the largest relative error
 * of the formula in exact arithmetic, in units of 2^-53. */
#pragma once

#define PI (0x1.921fb54442d18p+1)
#define PI_REST_HIGH (0x1.1a62633145c06p-53)
#define PI_REST_LOW (0x1.c1cd129024e09p-106)
#define INVERSE_PI (0x1.45f306dc9c883p-2)
#define LN_2 (0x1.62e42fefa39efp-1)
#define LN_2_HIGH (0x1.62e42fefa3p-1)
#define LN_2_LOW (0x1.3de6af278ece6p-42)
#define LOG10_2_HIGH (0x1.34413509f7p-2)
#define LOG10_2_LOW (0x1.3fde623e2566bp-43)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define TWELFTH_HIGH (0x1.5555555555555p-4)
#define TWELFTH_LOW (0x1.5555555555555p-58)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define CBRT_2 (0x1.428a2f98d728bp+0)
#define ERF_LIMIT (0x1.78p+2)
#define ERFC_LIMIT (0x1.b8p+4)
#define GAMMA_LIMIT (0x1.8p+7)
#define GAMMA_SHIFT (0x1.4p+2)
#define STIRLING_START (0x1p+3)
#define STIRLING_OFFSET (0x1.acfe390c97d69p-2)

/* exp(x) = 1 + x + x^2 P(x).
 * On [-0.3468, 0.3468], with error 0.034. */
HELPER double exp_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.ad996e93770dbp-26;
    odd = odd * square + 0x1.71df13583fa6ap-19;
    odd = odd * square + 0x1.a01a013375a9fp-13;
    odd = odd * square + 0x1.1111111125bdbp-7;
    odd = odd * square + 0x1.5555555555504p-3;
    double even = 0x1.28ade653d118ap-22;
    even = even * square + 0x1.a019997f0fb69p-16;
    even = even * square + 0x1.6c16c18468fa7p-10;
    even = even * square + 0x1.55555555506f9p-5;
    return (even * x + odd) * x + 0x1.000000000000ap-1;
}

/* expm1(x) = x + x^2 P(x).
 * On [-0.3468, 0.3468], with error 0.17. */
HELPER double expm1_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.ae9193111fa15p-26;
    odd = odd * square + 0x1.71de6be6d791cp-19;
    odd = odd * square + 0x1.a01a01844767ep-13;
    odd = odd * square + 0x1.111111111576fp-7;
    odd = odd * square + 0x1.555555555554cp-3;
    double even = 0x1.28a1bda94eb23p-22;
    even = even * square + 0x1.a019a7890a64fp-16;
    even = even * square + 0x1.6c16c17edd481p-10;
    even = even * square + 0x1.555555555223p-5;
    return (even * x + odd) * x + 0x1.0000000000005p-1;
}

/* 2^x = 1 + x P(x).
 * On [-0.5, 0.5], with error 0.037. */
HELPER double exp2_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.e611a326cfdecp-28;
    odd = odd * square + 0x1.62bfcddcd4b2ep-20;
    odd = odd * square + 0x1.4309130c01b74p-13;
    odd = odd * square + 0x1.3b2ab6fba11f3p-7;
    odd = odd * square + 0x1.ebfbdff82c59cp-3;
    double even = 0x1.e80ee4f0581e6p-32;
    even = even * square + 0x1.b5260da768f5fp-24;
    even = even * square + 0x1.ffcbfbf8c1633p-17;
    even = even * square + 0x1.5d87fe78b3bafp-10;
    even = even * square + 0x1.c6b08d704a0d4p-5;
    return (even * x + odd) * x + 0x1.62e42fefa39efp-1;
}

/* 10^x = 1 + x P(x).
 * On [-0.1506, 0.1506], with error 0.039. */
HELPER double exp10_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.2f6c10538facap-10;
    odd = odd * square + 0x1.41166647123bfp-6;
    odd = odd * square + 0x1.a7ed709c9ead5p-3;
    odd = odd * square + 0x1.2bd7609fd6653p+0;
    odd = odd * square + 0x1.53524c73cea6fp+1;
    double even = 0x1.f85f341bff2f7p-13;
    even = even * square + 0x1.48996194e2f1fp-8;
    even = even * square + 0x1.16e4df1a82a3dp-4;
    even = even * square + 0x1.1429ffd210e84p-1;
    even = even * square + 0x1.0470591de2b7bp+1;
    return (even * x + odd) * x + 0x1.26bb1bbb55516p+1;
}

/* log((2 + x) / (2 - x)) = x + x^3 / 12 + x^5 P(x^2).
 * On [0, 0.3432], with error 0.0001. */
HELPER double log_extended_tail(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.0e432a19b6ae7p-20;
    sum = sum * x + 0x1.0f7fdec1308eep-18;
    sum = sum * x + 0x1.3b1eec63d4f49p-16;
    sum = sum * x + 0x1.745ce9e2174c8p-14;
    sum = sum * x + 0x1.c71c722d68393p-12;
    sum = sum * x + 0x1.2492492457d5ap-9;
    sum = sum * x + 0x1.9999999999b3p-7;
    return sum;
}

/* cbrt(x) = P(x).
 * On [0.7071, 1.4143], with error 1.5e+09. */
HELPER double cbrt_estimate(double x) {
#pragma clang fp contract(on)
    double sum = -0x1.4ddddc389d886p-6;
    sum = sum * x + 0x1.3eed034723f31p-3;
    sum = sum * x - 0x1.079154f3ecf3ap-1;
    sum = sum * x + 0x1.f1248e8618e12p-1;
    sum = sum * x - 0x1.2fdb3eeb31f67p+0;
    sum = sum * x + 0x1.3270793d5cfcbp+0;
    sum = sum * x + 0x1.97ebf767c6453p-2;
    return sum;
}

/* sin(x) = x + x^3 P(x^2).
 * On [0, 1.59], with error 0.004. */
HELPER double sin_tail(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.87cee44a5232fp-49;
    sum = sum * x - 0x1.ae3ff260c903bp-41;
    sum = sum * x + 0x1.6123bffdb9ea3p-33;
    sum = sum * x - 0x1.ae6454a451db2p-26;
    sum = sum * x + 0x1.71de3a52430efp-19;
    sum = sum * x - 0x1.a01a01a01424p-13;
    sum = sum * x + 0x1.11111111110cp-7;
    sum = sum * x - 0x1.5555555555555p-3;
    return sum;
}

/* tan(x) = x N(x^2) / D(x^2).
 * On [0, 0.815], with error 0.0039. */
HELPER double tan_numerator(double x) {
#pragma clang fp contract(on)
    double sum = -0x1.2bc58682df0a8p-16;
    sum = sum * x + 0x1.c0f4526e728d8p-9;
    sum = sum * x - 0x1.112cef06b5bb9p-3;
    sum = sum * x + 0x1p+0;
    return sum;
}

HELPER double tan_denominator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.0b9f56d91f80ap-21;
    sum = sum * x - 0x1.4706868ce16c1p-12;
    sum = sum * x + 0x1.a47f9b9e46dcp-6;
    sum = sum * x - 0x1.ddebccd8b0332p-2;
    sum = sum * x + 0x1p+0;
    return sum;
}

/* asin(x) = x + x^3 P(x^2).
 * On [0, 0.5], with error 0.13. */
HELPER double asin_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.056456ecbed5bp-5;
    odd = odd * square + 0x1.3fe094284cd1p-6;
    odd = odd * square + 0x1.8ebef8fdc44ffp-7;
    odd = odd * square + 0x1.1c6bd8786ede7p-6;
    odd = odd * square + 0x1.f1c72c31d5147p-6;
    odd = odd * square + 0x1.333333336e5fbp-4;
    double even = -0x1.09b641116c674p-6;
    even = even * square + 0x1.abef554840c1ep-8;
    even = even * square + 0x1.c6fe6ad1c998cp-7;
    even = even * square + 0x1.6e89f4e51d0ep-6;
    even = even * square + 0x1.6db6db4290acap-5;
    return (even * x + odd) * x + 0x1.5555555555391p-3;
}

/* atan(x) = x + x^3 P(x^2).
 * On [0, 1], with error 0.25. */
HELPER double atan_tail(double x) {
#pragma clang fp contract(on)
    double square = x * x;
    double odd = 0x1.d42944f2071abp-13;
    odd = odd * square + 0x1.f9bdfec2f4e68p-9;
    odd = odd * square + 0x1.1644cf9d625d6p-6;
    odd = odd * square + 0x1.171eefb09f718p-5;
    odd = odd * square + 0x1.7ee642c2ef156p-5;
    odd = odd * square + 0x1.e17849a8a97cfp-5;
    odd = odd * square + 0x1.3b12b38ebe23bp-4;
    odd = odd * square + 0x1.c71c709f0f9dbp-4;
    odd = odd * square + 0x1.9999999984264p-3;
    double even = -0x1.544224630ba26p-16;
    even = even * square - 0x1.3166ca8f4a363p-10;
    even = even * square - 0x1.2d1c964961bbbp-7;
    even = even * square - 0x1.a73ee5986c33ap-6;
    even = even * square - 0x1.4f4a58dec51a9p-5;
    even = even * square - 0x1.ad33808d92abp-5;
    even = even * square - 0x1.1108a1c586b05p-4;
    even = even * square - 0x1.745d0240a561bp-4;
    even = even * square - 0x1.2492491fa68ffp-3;
    return (even * x + odd) * x - 0x1.555555555544dp-2;
}

/* sinh(x) = x + x^3 P(x^2).
 * On [0, 1], with error 0.0023. */
HELPER double sinh_tail(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.b5cc39e88ef0ap-41;
    sum = sum * x + 0x1.6116eb8cfd6d5p-33;
    sum = sum * x + 0x1.ae6470052d326p-26;
    sum = sum * x + 0x1.71de3a3afac9ap-19;
    sum = sum * x + 0x1.a01a01a0372cbp-13;
    sum = sum * x + 0x1.111111111101ep-7;
    sum = sum * x + 0x1.5555555555556p-3;
    return sum;
}

/* erf(x) = x N(x^2) / D(x^2).
 * On [0, 5.875], with error 0.24. */
HELPER double erf_numerator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.2f3f4a979b2e8p-56;
    sum = sum * x + 0x1.9c64ae40ca76ap-46;
    sum = sum * x + 0x1.d71c8a4c13c65p-39;
    sum = sum * x + 0x1.7402f0741a623p-33;
    sum = sum * x + 0x1.ca67279538411p-28;
    sum = sum * x + 0x1.6540c2d667b7bp-23;
    sum = sum * x + 0x1.028a0747ec655p-18;
    sum = sum * x + 0x1.d638f4880ad9dp-15;
    sum = sum * x + 0x1.bce42c54e409p-11;
    sum = sum * x + 0x1.be5c900054383p-8;
    sum = sum * x + 0x1.0dca417dbb3ep-4;
    sum = sum * x + 0x1.bff57df98a814p-3;
    sum = sum * x + 0x1.20dd750429b6dp+0;
    return sum;
}

HELPER double erf_denominator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.08bb12af4e85fp-50;
    sum = sum * x + 0x1.7be6b5898d2c4p-42;
    sum = sum * x + 0x1.bc251586f7052p-36;
    sum = sum * x + 0x1.308d512275b18p-30;
    sum = sum * x + 0x1.2925affec3c5cp-25;
    sum = sum * x + 0x1.b96b47ffb721cp-21;
    sum = sum * x + 0x1.006f15d290f8dp-16;
    sum = sum * x + 0x1.d48df271478c3p-13;
    sum = sum * x + 0x1.4cf17a393309dp-9;
    sum = sum * x + 0x1.659ea57182da3p-6;
    sum = sum * x + 0x1.12a25ed322673p-3;
    sum = sum * x + 0x1.0dea3caa61c26p-1;
    sum = sum * x + 0x1p+0;
    return sum;
}

/* erfc(x) = exp(-x^2) N(x) / D(x).
 * On [0, 27.5], with error 0.86. */
HELPER double erfc_numerator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.0349b05bd935fp-14;
    sum = sum * x + 0x1.34e31fdae9a72p-10;
    sum = sum * x + 0x1.6828737d9c6dap-7;
    sum = sum * x + 0x1.09e93018e3b8ap-4;
    sum = sum * x + 0x1.0ff513bf00e47p-2;
    sum = sum * x + 0x1.8e375270643a8p-1;
    sum = sum * x + 0x1.a17897333db87p+0;
    sum = sum * x + 0x1.2f6761393eb22p+1;
    sum = sum * x + 0x1.182c7831a2554p+1;
    sum = sum * x + 0x1p+0;
    return sum;
}

HELPER double erfc_denominator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.cb9363eb3a5fbp-14;
    sum = sum * x + 0x1.11be8120b497dp-9;
    sum = sum * x + 0x1.40144f6aa4079p-6;
    sum = sum * x + 0x1.db978f7c6f996p-4;
    sum = sum * x + 0x1.ebf33d41c7894p-2;
    sum = sum * x + 0x1.6f5efe99b0e66p+0;
    sum = sum * x + 0x1.8edf374f1c00dp+1;
    sum = sum * x + 0x1.357b893799fa3p+2;
    sum = sum * x + 0x1.4742a52a03fb2p+2;
    sum = sum * x + 0x1.a89b32b3b72f8p+1;
    sum = sum * x + 0x1p+0;
    return sum;
}

/* gamma(x + 1) = t^(x + 1/2) exp(-t) N(x) / D(x), where t = x + GAMMA_SHIFT.
 * On [0, 192], with error 1.2. */
HELPER double gamma_numerator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.915b5cb638decp-11;
    sum = sum * x + 0x1.b9ab35814ae76p-6;
    sum = sum * x + 0x1.a1e39b631e1acp-2;
    sum = sum * x + 0x1.b8a67bc355ba4p+1;
    sum = sum * x + 0x1.179ad5a2a5285p+4;
    sum = sum * x + 0x1.aafd7bc8c350ap+5;
    sum = sum * x + 0x1.6b37b24435e4dp+6;
    sum = sum * x + 0x1.097d51d6aad45p+6;
    return sum;
}

HELPER double gamma_denominator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.403c88af720acp-12;
    sum = sum * x + 0x1.f6fc585b4944p-8;
    sum = sum * x + 0x1.4a944ca68acbap-4;
    sum = sum * x + 0x1.d3b9d0be7ec66p-2;
    sum = sum * x + 0x1.7d05f0491c922p+0;
    sum = sum * x + 0x1.613e05889f1d5p+1;
    sum = sum * x + 0x1.53cf215e94803p+1;
    sum = sum * x + 0x1p+0;
    return sum;
}

/* lgamma(x + 1) = x (x - 1) N(x) / D(x).
 * On [0, 7], with error 2.3. */
HELPER double lgamma_numerator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.0478590fc856ap-21;
    sum = sum * x + 0x1.52fb2de880b3fp-14;
    sum = sum * x + 0x1.9a031626d34adp-9;
    sum = sum * x + 0x1.77d7b5a106feep-5;
    sum = sum * x + 0x1.3e89a0609365bp-2;
    sum = sum * x + 0x1.11d27edeffb1ap+0;
    sum = sum * x + 0x1.e9a0b72fd63eep+0;
    sum = sum * x + 0x1.afc13067e2533p+0;
    sum = sum * x + 0x1.2788cfc6fb618p-1;
    return sum;
}

HELPER double lgamma_denominator(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.66495fc74f6eap-24;
    sum = sum * x + 0x1.70a4b60b104d8p-16;
    sum = sum * x + 0x1.3d4ec815d0286p-10;
    sum = sum * x + 0x1.93e3f8d1c0c8ap-6;
    sum = sum * x + 0x1.dc98a209ef86cp-3;
    sum = sum * x + 0x1.23b8c95d1a221p+0;
    sum = sum * x + 0x1.864481f837e95p+1;
    sum = sum * x + 0x1.1dd66ce065e3fp+2;
    sum = sum * x + 0x1.ac6219d8ea747p+1;
    sum = sum * x + 0x1p+0;
    return sum;
}

/* lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING_OFFSET + P(1 / x^2) / x.
 * On [8, 1000], with error 0.075. */
HELPER double stirling_tail(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.8dc351bd7f5cp-11;
    sum = sum * x - 0x1.375264bac75e3p-11;
    sum = sum * x + 0x1.a018715d9d385p-11;
    sum = sum * x - 0x1.6c16c10f0cdacp-9;
    sum = sum * x + 0x1.55555555546c3p-4;
    return sum;
}

/* log((1 + x) / (1 - x)) = 2 x + x^3 P(x^2).
 * On [0, 0.1716], with error 0.011. */
HELPER double log_tail(double x) {
#pragma clang fp contract(on)
    double sum = 0x1.2f04103842479p-3;
    sum = sum * x + 0x1.39a1e3e5a6537p-3;
    sum = sum * x + 0x1.74663cfa96f6fp-3;
    sum = sum * x + 0x1.c71c5214aed21p-3;
    sum = sum * x + 0x1.24924941e04d3p-2;
    sum = sum * x + 0x1.999999997ff2ep-2;
    sum = sum * x + 0x1.5555555555592p-1;
    return sum;
}

static constant ulong TWO_OVER_PI_WORDS[] = {
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
};
