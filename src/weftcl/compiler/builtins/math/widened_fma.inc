/* fma through the type `wide`, which holds the product exactly. For half and float.
 *
 * Rounding the sum to nearest, and then again to `real`, could go wrong at a tie. An inexact sum is
 * therefore rounded to its odd neighbour, which is never a tie of the narrower type. */

PURE real CORE(software_fma)(real x, real y, real z) {
    wide product = (wide)x * (wide)y, addend = (wide)z;
    wide sum = product + addend;
    wide from_addend = sum - product;
    wide error = (product - (sum - from_addend)) + (addend - from_addend);

    bool inexact = (error < 0) | (error > 0);
    bool too_large = inexact & ((error < 0) != (sum < 0));
    return AS(wide, (AS(UNSIGNED_OF(wide), sum) - too_large) | inexact);
}
