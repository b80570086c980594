public:
  // A kernel takes this object as it takes the closure inside it.
  template <class Self = {{ name }}, pl::IfAnyClosure<Self{% for field in fields %}, decltype({{ field }}){% endfor %}> = 0>
  Self pl_on_device() const {
    return pl::with_closures_on_device(*this{% for field in fields %}, &{{ name }}::{{ field }}{% endfor %});
  }
