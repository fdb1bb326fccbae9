// Random inputs, and siblings: other inputs with the same contract trace.
#pragma once

#include "model.h"

namespace rvz {

// Gives new values to the bits of `input` that are set in `free`. `size` is of whole registers.
void randomise(u8* input, const u8* free, u32 size, u32 xlen, Random& random);

// `inputs` starts with one input and has room for `count`. Adds siblings that differ from it only
// under `free`, each confirmed on the model, and returns how many inputs there are then.
u32 add_siblings(Model& model, u8* inputs, ModelResult* results, u32 count, const u8* free,
                 Random& random);

}  // namespace rvz
