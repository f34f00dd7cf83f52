// What `gpu-to-llvm` calls, for a device that is the host and does all at once.

#include <stdint.h>
#include <string.h>

static char handle;

void *mgpuStreamCreate(void) { return &handle; }
void mgpuStreamDestroy(void *stream) {}
void mgpuStreamSynchronize(void *stream) {}
void mgpuStreamWaitEvent(void *stream, void *event) {}
void *mgpuEventCreate(void) { return &handle; }
void mgpuEventDestroy(void *event) {}
void mgpuEventRecord(void *event, void *stream) {}

void mgpuMemcpy(void *to, void *from, size_t bytes, void *stream) {
  memcpy(to, from, bytes);
}

void mgpuMemset32(uint32_t *to, uint32_t value, size_t count, void *stream) {
  while (count--)
    *to++ = value;
}
