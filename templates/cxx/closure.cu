// The lambda at {{ location }}
{% for head in heads -%}
{{ head }}
{% endfor -%}
struct {{ qualifier }}{{ name }} {
{%- for member in members %}
  {{ member }}
{%- endfor %}
{%- if !members.is_empty() %}
{% endif %}
{%- if let Some(head) = call_head %}
  {{ head }}
{%- endif %}
  {{ call }}
{%- if let Some(copies) = device_copies %}

  {{ name }} pl_on_device() const {
    return {{ copies }};
  }
{%- endif %}
};
