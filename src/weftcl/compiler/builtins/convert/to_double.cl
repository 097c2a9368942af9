#include "conversions.h"

FLOAT_FROM_INTEGERS(double)
FOR_FLOATS(FOR_WIDTHS, EXACT, double)
FOR_TYPES(FOR_WIDTHS, TO_FLOAT, double)
