/* The emulator declares all that it offers in one header. */
#include "cuda_runtime.h"
