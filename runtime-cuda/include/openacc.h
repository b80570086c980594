/* The OpenACC 3.3 runtime library. Each routine is bound to a name of pragmalift's own, because libgomp exports
 * the standard names and would otherwise win when it comes earlier on a link line. */
#ifndef PRAGMALIFT_OPENACC_H
#define PRAGMALIFT_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
  acc_device_none = 0,
  acc_device_default = 1,
  acc_device_host = 2,
  acc_device_not_host = 3,
  acc_device_nvidia = 4,
  acc_device_radeon = 5,
  acc_device_current = 10
} acc_device_t;

typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory = 2,
  acc_property_shared_memory_support = 3,
  acc_property_name = 0x10001,
  acc_property_vendor = 0x10002,
  acc_property_driver = 0x10003
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

#define PL_ALIAS(name, routine, parameters) name parameters __asm__("pl_" #routine)
#define PL_ROUTINE(name, parameters) PL_ALIAS(name, name, parameters)

/* ---- Devices ---- */

int PL_ROUTINE(acc_get_num_devices, (acc_device_t type));
void PL_ROUTINE(acc_set_device_type, (acc_device_t type));
acc_device_t PL_ROUTINE(acc_get_device_type, (void));
void PL_ROUTINE(acc_set_device_num, (int device, acc_device_t type));
int PL_ROUTINE(acc_get_device_num, (acc_device_t type));
size_t PL_ROUTINE(acc_get_property, (int device, acc_device_t type, acc_device_property_t property));
const char *PL_ROUTINE(acc_get_property_string, (int device, acc_device_t type, acc_device_property_t property));
void PL_ROUTINE(acc_init, (acc_device_t type));
void PL_ROUTINE(acc_init_device, (int device, acc_device_t type));
void PL_ROUTINE(acc_shutdown, (acc_device_t type));
void PL_ROUTINE(acc_shutdown_device, (int device, acc_device_t type));
int PL_ROUTINE(acc_on_device, (int type));

/* ---- Queues ---- */

int PL_ROUTINE(acc_async_test, (int queue));
int PL_ROUTINE(acc_async_test_device, (int queue, int device));
int PL_ROUTINE(acc_async_test_all, (void));
int PL_ROUTINE(acc_async_test_all_device, (int device));
void PL_ROUTINE(acc_wait, (int queue));
void PL_ROUTINE(acc_wait_device, (int queue, int device));
void PL_ROUTINE(acc_wait_async, (int queue, int waiter));
void PL_ROUTINE(acc_wait_device_async, (int queue, int waiter, int device));
void PL_ROUTINE(acc_wait_all, (void));
void PL_ROUTINE(acc_wait_all_device, (int device));
void PL_ROUTINE(acc_wait_all_async, (int waiter));
void PL_ROUTINE(acc_wait_all_device_async, (int waiter, int device));
int PL_ROUTINE(acc_wait_any, (int count, int queues[]));
int PL_ROUTINE(acc_wait_any_device, (int count, int queues[], int device));
int PL_ROUTINE(acc_get_default_async, (void));
void PL_ROUTINE(acc_set_default_async, (int queue));

/* ---- Data ---- */

void *PL_ROUTINE(acc_copyin, (void *host, size_t bytes));
void PL_ROUTINE(acc_copyin_async, (void *host, size_t bytes, int queue));
void *PL_ROUTINE(acc_create, (void *host, size_t bytes));
void PL_ROUTINE(acc_create_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_copyout, (void *host, size_t bytes));
void PL_ROUTINE(acc_copyout_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_copyout_finalize, (void *host, size_t bytes));
void PL_ROUTINE(acc_copyout_finalize_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_delete, (void *host, size_t bytes));
void PL_ROUTINE(acc_delete_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_delete_finalize, (void *host, size_t bytes));
void PL_ROUTINE(acc_delete_finalize_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_update_device, (void *host, size_t bytes));
void PL_ROUTINE(acc_update_device_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_update_self, (void *host, size_t bytes));
void PL_ROUTINE(acc_update_self_async, (void *host, size_t bytes, int queue));
void PL_ROUTINE(acc_attach, (void **pointer));
void PL_ROUTINE(acc_attach_async, (void **pointer, int queue));
void PL_ROUTINE(acc_detach, (void **pointer));
void PL_ROUTINE(acc_detach_async, (void **pointer, int queue));
void PL_ROUTINE(acc_detach_finalize, (void **pointer));
void PL_ROUTINE(acc_detach_finalize_async, (void **pointer, int queue));
int PL_ROUTINE(acc_is_present, (void *host, size_t bytes));
void *PL_ROUTINE(acc_deviceptr, (void *host));
void *PL_ROUTINE(acc_hostptr, (void *on_device));

/* ---- Device memory ---- */

void *PL_ROUTINE(acc_malloc, (size_t bytes));
void PL_ROUTINE(acc_free, (void *on_device));
void PL_ROUTINE(acc_map_data, (void *host, void *on_device, size_t bytes));
void PL_ROUTINE(acc_unmap_data, (void *host));
void PL_ROUTINE(acc_memcpy_to_device, (void *to, const void *from, size_t bytes));
void PL_ROUTINE(acc_memcpy_to_device_async, (void *to, const void *from, size_t bytes, int queue));
void PL_ROUTINE(acc_memcpy_from_device, (void *to, const void *from, size_t bytes));
void PL_ROUTINE(acc_memcpy_from_device_async, (void *to, const void *from, size_t bytes, int queue));
void PL_ROUTINE(acc_memcpy_device, (void *to, const void *from, size_t bytes));
void PL_ROUTINE(acc_memcpy_device_async, (void *to, const void *from, size_t bytes, int queue));
void PL_ROUTINE(acc_memcpy_d2d, (void *to, const void *from, size_t bytes, int to_device, int from_device));
void PL_ROUTINE(acc_memcpy_d2d_async,
                (void *to, const void *from, size_t bytes, int to_device, int from_device, int queue));

/* ---- CUDA ---- */

void *PL_ROUTINE(acc_get_current_cuda_device, (void));
void *PL_ROUTINE(acc_get_current_cuda_context, (void));
void *PL_ROUTINE(acc_get_cuda_stream, (int queue));
int PL_ROUTINE(acc_set_cuda_stream, (int queue, void *stream));

/* ---- Names from earlier versions ---- */

void *PL_ALIAS(acc_pcopyin, acc_copyin, (void *host, size_t bytes));
void *PL_ALIAS(acc_present_or_copyin, acc_copyin, (void *host, size_t bytes));
void *PL_ALIAS(acc_pcreate, acc_create, (void *host, size_t bytes));
void *PL_ALIAS(acc_present_or_create, acc_create, (void *host, size_t bytes));
void PL_ALIAS(acc_async_wait, acc_wait, (int queue));
void PL_ALIAS(acc_async_wait_all, acc_wait_all, (void));

#undef PL_ROUTINE
#undef PL_ALIAS

#ifdef __cplusplus
}
#endif
#endif
