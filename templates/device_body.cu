
#if PL_DEVICE_CODE
  if (pl::in_kernel()) {
{{ body }}
  }
#endif
