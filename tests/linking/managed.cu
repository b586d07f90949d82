/* Only has to compile: unlike other variables', a managed one's address is not a symbol's. */
#include <cuda_launch.h>

CUDA_SYMBOL(counter);

__managed__ int counter;
CUDA_SYMBOL_EXPORT(counter);
