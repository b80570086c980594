// The program has its own use for these names, so CUDA's go by others.
#pragma once
#pragma GCC system_header

// The standard library keeps its names.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <math.h>
{% for name in names %}
#define {{ name }} cuda_{{ name }}
{%- endfor %}
#include_next <cuda_runtime.h>
{%- for name in names %}
#undef {{ name }}
{%- endfor %}

