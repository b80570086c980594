/* The part of the CUDA runtime API that the emulator offers. */
#ifndef PRAGMALIFT_EMULATOR_API_H
#define PRAGMALIFT_EMULATOR_API_H

#include <stddef.h>

#ifdef __cplusplus
#define PL_DEFAULT(value) = value
extern "C" {
#else
#define PL_DEFAULT(value)
#endif

typedef enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorUnknown = 999
} cudaError_t;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};

enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
struct cudaPointerAttributes { enum cudaMemoryType type; int device; void *devicePointer, *hostPointer; };

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], major, minor, multiProcessorCount;
  int maxThreadsPerMultiProcessor;
};

enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76
};

enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9
};

enum { cudaStreamDefault = 0, cudaStreamNonBlocking = 1 };
enum { cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2 };
enum { cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaMemAttachGlobal = 1 };

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

/* Where several functions share an entry point, it ignores the arguments that make no difference here. */
#define PL_AS(name) __asm__("pl_cuda_" #name)

cudaError_t cudaGetLastError(void) PL_AS(get_last_error);
cudaError_t cudaPeekAtLastError(void) PL_AS(peek_at_last_error);
const char *cudaGetErrorName(cudaError_t error) PL_AS(get_error_name);
const char *cudaGetErrorString(cudaError_t error) PL_AS(get_error_string);

cudaError_t cudaGetDeviceCount(int *count) PL_AS(get_device_count);
cudaError_t cudaGetDevice(int *device) PL_AS(get_device);
cudaError_t cudaSetDevice(int device) PL_AS(set_device);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) PL_AS(get_device_properties);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) PL_AS(device_get_attribute);
cudaError_t cudaDeviceSynchronize(void) PL_AS(device_synchronize);
cudaError_t cudaDeviceReset(void) PL_AS(device_synchronize);

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) PL_AS(mem_get_info);
cudaError_t cudaMalloc(void **address, size_t bytes) PL_AS(malloc);
cudaError_t cudaMallocAsync(void **address, size_t bytes, cudaStream_t stream) PL_AS(malloc);
cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags PL_DEFAULT(1)) PL_AS(malloc_managed);
cudaError_t cudaMallocHost(void **address, size_t bytes) PL_AS(malloc_host);
cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned flags) PL_AS(malloc_host);
cudaError_t cudaFree(void *address) PL_AS(free);
cudaError_t cudaFreeAsync(void *address, cudaStream_t stream) PL_AS(free);
cudaError_t cudaFreeHost(void *address) PL_AS(free);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address)
    PL_AS(pointer_get_attributes);

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) PL_AS(memcpy);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream PL_DEFAULT(0)) PL_AS(memcpy_async);
cudaError_t cudaMemset(void *address, int value, size_t bytes) PL_AS(memset);
cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, cudaStream_t stream PL_DEFAULT(0))
    PL_AS(memset_async);

cudaError_t cudaStreamCreate(cudaStream_t *stream) PL_AS(stream_create);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) PL_AS(stream_create_with_flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream) PL_AS(stream_synchronize);
cudaError_t cudaStreamSynchronize(cudaStream_t stream) PL_AS(stream_synchronize);
cudaError_t cudaStreamQuery(cudaStream_t stream) PL_AS(stream_query);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags PL_DEFAULT(0))
    PL_AS(stream_wait_event);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void *), void *data) PL_AS(launch_host_func);

cudaError_t cudaEventCreate(cudaEvent_t *event) PL_AS(event_create);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) PL_AS(event_create);
cudaError_t cudaEventDestroy(cudaEvent_t event) PL_AS(event_destroy);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream PL_DEFAULT(0)) PL_AS(event_record);
cudaError_t cudaEventSynchronize(cudaEvent_t event) PL_AS(event_synchronize);
cudaError_t cudaEventQuery(cudaEvent_t event) PL_AS(event_query);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) PL_AS(event_elapsed_time);

#undef PL_AS
#undef PL_DEFAULT

#ifdef __cplusplus
}

template <class T> cudaError_t cudaMalloc(T **address, size_t bytes) { return cudaMalloc((void **)address, bytes); }
template <class T> cudaError_t cudaMallocAsync(T **address, size_t bytes, cudaStream_t) {
  return cudaMalloc(address, bytes);
}
template <class T> cudaError_t cudaMallocManaged(T **address, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void **)address, bytes, flags);
}
template <class T> cudaError_t cudaMallocHost(T **address, size_t bytes, unsigned = 0) {
  return cudaMallocHost((void **)address, bytes);
}
template <class T> cudaError_t cudaHostAlloc(T **address, size_t bytes, unsigned) {
  return cudaMallocHost(address, bytes);
}

template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) {
  return *address = (void *)&symbol, cudaSuccess;
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  void *const to = offset + bytes <= sizeof symbol ? (char *)&symbol + offset : nullptr;
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  const void *const from = offset + bytes <= sizeof symbol ? (char *)&symbol + offset : nullptr;
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}
/* A symbol is ordinary host memory here, for which the asynchronous forms wait. */
#define cudaMemcpyToSymbol cudaMemcpyToSymbolAsync
#define cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync

template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, int) { return cudaSuccess; }
template <class Kernel> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t) {
  return *blocks = 2, cudaSuccess;
}
#endif

#endif
