// What kernels that come from Fortran need.
#pragma once

#include "../openacc.h"  // the constants of the module `openacc`
#include "fortran_arrays.cuh"
#include "fortran_inquiry.cuh"
#include "fortran_intrinsics.cuh"
#include "fortran_scratch.cuh"
#include "fortran_text.cuh"
