#include "conversions.h"

FLOAT_FROM_INTEGERS(float)
FOR_WIDTHS(EXACT, float, half)
FOR_WIDTHS(EXACT, float, float)
FOR_WIDTHS(NARROWING, float, double)
FOR_TYPES(FOR_WIDTHS, TO_FLOAT, float)
