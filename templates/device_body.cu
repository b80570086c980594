
#if PL_DEVICE_CODE
  PL_IN_KERNEL {
{{ body }}
  }
#endif
#if PL_HOST_CODE
