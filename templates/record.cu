struct {{ name }} {
{%- for field in fields %}
  {{ field }};
{%- endfor %}
};
