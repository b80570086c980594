{% for line in heading -%}
// {{ line }}
{% endfor -%}
{% if let Some(template) = template -%}
{{ template }}
{% endif -%}
{{ signature }} {
{% if !body.is_empty() -%}
{{ body }}
{% endif -%}
{{ closing }}
