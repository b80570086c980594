// The program has its own use for these names, so CUDA's go by others.
#pragma GCC system_header
{% if first_pass %}
// The standard library keeps its names.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <math.h>
{% endif -%}
{% for name in names %}
#define {{ name }} cuda_{{ name }}
{%- endfor %}
#include_next <{{ header }}>
{%- for name in names %}
#undef {{ name }}
{%- endfor %}

