// Lists and text that grow, in memory that lasts until the callback returns. A zeroed one is empty.
#ifndef ONNXHOST_HELPERS_BUFFERS_H
#define ONNXHOST_HELPERS_BUFFERS_H

#include "../run.h"

#include <string.h>

// `size` bytes at `data`, which moves as they grow. They are followed by a NUL byte and aligned for any scalar.
typedef struct oh_buffer {
    void *data;
    size_t size, capacity;
} oh_buffer;

// Appends a copy of some bytes, such as one item of a list.
static inline void oh_append(oh_pass *pass, oh_buffer *buffer, const void *data, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size) + 64;
        void *grown = oh_alloc(pass, buffer->capacity);
        if (buffer->data)
            memcpy(grown, buffer->data, buffer->size);
        buffer->data = grown;
    }
    if (size)
        memcpy((char *)buffer->data + buffer->size, data, size);
    buffer->size += size;
    ((char *)buffer->data)[buffer->size] = '\0';
}

// Appends a handle to a buffer that serves as a stack of them.
static inline void oh_push(oh_pass *pass, oh_buffer *stack, oh_object handle)
{
    oh_append(pass, stack, (const void *)&handle, sizeof handle);
}

// Takes the last handle off a stack, which must not be empty.
static inline void *oh_pop(oh_buffer *stack)
{
    void *handle = NULL;
    stack->size -= sizeof handle;
    memcpy((void *)&handle, (const char *)stack->data + stack->size, sizeof handle);
    ((char *)stack->data)[stack->size] = '\0';
    return handle;
}

// Appends text, after `separator` unless the buffer is empty.
static inline void oh_append_text(oh_pass *pass, oh_buffer *buffer, const char *separator, const char *text)
{
    if (buffer->size)
        oh_append(pass, buffer, separator, strlen(separator));
    oh_append(pass, buffer, text, strlen(text));
}

// The buffer as a string.
static inline const char *oh_buffer_text(const oh_buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

#endif
