// From {{ location }}, because a kernel cannot take a local type.
{% if let Some(head) = head -%}
{{ head }}
{% endif -%}
struct {{ holder }} {
{%- for member in members %}
  {{ member }}
{%- endfor %}
  {{ definition }};
};
