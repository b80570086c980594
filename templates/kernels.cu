// The device code of {{ source }}.
#include <pragmalift.cuh>
{% if let Some(namespace) = namespace -%}
#include <pragmalift/fortran.cuh>

namespace {{ namespace }} {
{% endif -%}
{% for section in sections %}
{{ section }}
{% endfor -%}
{% if let Some(namespace) = namespace %}
}  // namespace {{ namespace }}
{% endif -%}
