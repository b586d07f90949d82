/* What a name is by itself, or takes from the macros and functions that define it. */
#pragma once
#include "tokens.h"

enum trait { TRAIT_KERNEL = 1, TRAIT_DEVICE = 2, TRAIT_COMMA = 4, TRAIT_READS_ERROR = 8 };

bool has_trait(struct range range, enum trait trait);
