/* CUDA for the host compiler: what nvcc and the CUDA runtime give a program, carried out by pragmalift's emulator.
 *
 * One kernel runs at a time, block after block, and a thread is only ever interrupted where it waits for others.
 * So shared memory is plain static storage, and atomic operations are plain ones. */
#ifndef PRAGMALIFT_EMULATOR_CUDA_RUNTIME_H
#define PRAGMALIFT_EMULATOR_CUDA_RUNTIME_H

#define PL_EMULATOR 1

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __shared__ thread_local
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

#include "pragmalift/emulator_api.h"

#ifdef __cplusplus
#include "pragmalift/emulator_launch.h"
#include "pragmalift/emulator_math.h"
#include "pragmalift/emulator_threads.h"
#ifdef PL_CHECK_MEMORY
#include "pragmalift/emulator_access.h"
#endif
#endif

#endif
