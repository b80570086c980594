{% for symbol in symbols %}
extern "C" char {{ symbol }}[];
{%- endfor %}
// Tells the runtime, before the program starts, what the device needs from this file.
{% if is_c -%}
__attribute__((constructor)) static void pl_start(void) {
{%- else -%}
[[maybe_unused]] static const bool pl_started = [] {
{%- endif %}
{%- for call in calls %}
  {{ call }};
{%- endfor %}
{% if is_c -%}
}
{%- else %}  return true;
}();
{%- endif %}
