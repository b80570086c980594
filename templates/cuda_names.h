// The program has its own use for these names, so CUDA's go by others.
#pragma GCC system_header
{% if first_pass %}
// These are the C++ headers that CUDA's include. Read first, they keep their own names.
#include <cmath>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <utility>
{% endif -%}
{% for name in names %}
#define {{ name }} cuda_{{ name }}
{%- endfor %}
#include_next <{{ header }}>
{%- for name in names %}
#undef {{ name }}
{%- endfor %}

