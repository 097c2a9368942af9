#include "conversions.h"

CONVERSIONS_TO_INTEGER(char)
