// Tensors go down a tree whose levels are ever dearer to compute: the type and shape, a sample of the bytes, and a
// digest of all of them. A tensor that is alone on a branch stays there, and moves on only when a second one arrives.
// So a weight whose shape is unique is never read, and however many agree in their samples, each is read a few times at
// most. Only a comparison of all bytes makes two tensors equal, so 0 differs from -0 and a NaN equals itself.
#include "contents.h"

#include <stdbool.h>

enum {
    SAMPLE = 32,        // bytes, from each of three places
    BLOCK = 256 << 10,  // bytes that are read at a time
    SMALLEST_KEPT = 256 // bytes; reading a smaller tensor again costs no more than remembering it
};

// What is known of a tensor, as its tag. A digest is never 0 once it is computed.
typedef struct Fingerprint {
    oh_tensor tensor;
    oh_tensor twin; // one that it was found to equal
    uint64_t sample, digest;
    void *note; // see contents_note()
} Fingerprint;

typedef struct Branch {
    oh_tensor first;
    bool has_forked; // `first` is on the next level too
} Branch;

struct Contents {
    oh_pass *pass;
    oh_buffer key;
    oh_buffer large; // of Fingerprint *
    unsigned char *blocks[2];
};

static Fingerprint *fingerprint_of(Contents *contents, oh_tensor tensor)
{
    oh_pass *pass = contents->pass;
    Fingerprint *print = oh_tag(pass, tensor);
    if (!print) {
        print = oh_alloc(pass, sizeof *print);
        print->tensor = tensor;
        oh_set_tag(pass, tensor, print);
        if (oh_tensor_size(pass, tensor) >= SMALLEST_KEPT)
            oh_push(pass, &contents->large, print);
    }
    return print;
}

Contents *contents_new(oh_pass *pass)
{
    Contents *contents = oh_alloc(pass, sizeof *contents);
    contents->pass = pass;
    oh_bytes kept = oh_kept(pass);
    const Fingerprint *prints = kept.data;
    for (size_t index = 0; index < kept.size / sizeof *prints; index++)
        *fingerprint_of(contents, prints[index].tensor) = prints[index];
    return contents;
}

void contents_keep(Contents *contents)
{
    size_t count = contents->large.size / sizeof(Fingerprint *);
    Fingerprint *prints = oh_alloc(contents->pass, count * sizeof *prints);
    for (size_t index = 0; index < count; index++) {
        prints[index] = *(Fingerprint *)oh_pop(&contents->large);
        prints[index].note = NULL;
    }
    oh_keep(contents->pass, prints, count * sizeof *prints);
}

void **contents_note(Contents *contents, oh_tensor tensor)
{
    return &fingerprint_of(contents, tensor)->note;
}

static size_t at_most(uint64_t size, size_t limit)
{
    return size < limit ? (size_t)size : limit;
}

static unsigned char *read_block(Contents *contents, int side, oh_tensor tensor, uint64_t offset, size_t size)
{
    if (!contents->blocks[side])
        contents->blocks[side] = oh_alloc(contents->pass, BLOCK + sizeof(uint64_t));
    oh_read_tensor(contents->pass, tensor, offset, size, contents->blocks[side]);
    return contents->blocks[side];
}

static uint64_t digest_range(Contents *contents, uint64_t digest, oh_tensor tensor, uint64_t offset, size_t size)
{
    unsigned char *bytes = read_block(contents, 0, tensor, offset, size);
    memset(bytes + size, 0, sizeof(uint64_t));
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        digest = (digest ^ word) * 0x9E3779B97F4A7C15U;
        digest = (digest ^ digest >> 32) * 0xD6E8FEB86659FD93U;
        digest ^= digest >> 29;
    }
    return digest;
}

// The start, the middle and the end; or all of a small tensor, which one read gives.
static uint64_t sample_of(Contents *contents, oh_tensor tensor)
{
    Fingerprint *print = fingerprint_of(contents, tensor);
    if (!print->sample) {
        uint64_t size = oh_tensor_size(contents->pass, tensor), sample = 1;
        size_t length = size < SMALLEST_KEPT ? (size_t)size : SAMPLE;
        for (uint64_t place = 0; place < (size > length ? 3 : 1); place++)
            sample = digest_range(contents, sample, tensor, (size - length) * place / 2, length);
        print->sample = sample | 1;
    }
    return print->sample;
}

static uint64_t digest_of(Contents *contents, oh_tensor tensor)
{
    Fingerprint *print = fingerprint_of(contents, tensor);
    if (!print->digest) {
        uint64_t size = oh_tensor_size(contents->pass, tensor), digest = 1;
        for (uint64_t offset = 0; offset < size; offset += BLOCK)
            digest = digest_range(contents, digest, tensor, offset, at_most(size - offset, BLOCK));
        print->digest = digest | 1;
    }
    return print->digest;
}

static bool have_same_bytes(Contents *contents, oh_tensor first, oh_tensor tensor)
{
    Fingerprint *print = fingerprint_of(contents, tensor);
    if (first == tensor || print->twin == first)
        return true;
    uint64_t size = oh_tensor_size(contents->pass, tensor), digest = fingerprint_of(contents, first)->digest;
    if (digest && print->digest && digest != print->digest)
        return false;
    for (uint64_t offset = 0; offset < size; offset += BLOCK) {
        size_t length = at_most(size - offset, BLOCK);
        if (memcmp(read_block(contents, 0, first, offset, length), read_block(contents, 1, tensor, offset, length),
                   length) != 0)
            return false;
    }
    print->twin = first;
    return true;
}

// The branch under a key, which starts with `tensor` if it is new.
static Branch *branch_at(oh_pass *pass, const void *key, size_t size, oh_tensor tensor)
{
    Branch *branch = oh_recall(pass, key, size);
    if (!branch) {
        branch = oh_alloc(pass, sizeof *branch);
        branch->first = tensor;
        oh_remember(pass, key, size, branch);
    }
    return branch;
}

static Branch *descend(Contents *contents, Branch *branch, oh_tensor tensor, uint64_t (*measure)(Contents *, oh_tensor))
{
    if (!branch->has_forked) {
        branch->has_forked = true;
        const uint64_t key[] = {(uintptr_t)branch, measure(contents, branch->first)};
        branch_at(contents->pass, key, sizeof key, branch->first);
    }
    const uint64_t key[] = {(uintptr_t)branch, measure(contents, tensor)};
    return branch_at(contents->pass, key, sizeof key, tensor);
}

// Equal static types have one handle. Strings are in memory already, so they go into the key.
static Branch *branch_by_type(Contents *contents, oh_tensor tensor)
{
    oh_pass *pass = contents->pass;
    oh_type type = oh_type_of(pass, tensor);
    const intptr_t start[] = {(intptr_t)contents, (intptr_t)type};
    if (oh_type_element(pass, type) != OH_STRING)
        return branch_at(pass, start, sizeof start, tensor);
    oh_buffer *key = &contents->key;
    key->size = 0;
    oh_append(pass, key, start, sizeof start);
    int64_t strings = oh_dim_product(pass, type, 0, oh_type_rank(pass, type)).number;
    for (int64_t index = 0; index < strings && !oh_failed(pass); index++) {
        oh_bytes string = oh_tensor_string(pass, tensor, index);
        oh_append(pass, key, &string.size, sizeof string.size);
        oh_append(pass, key, string.data, string.size);
    }
    return branch_at(pass, key->data, key->size, tensor);
}

oh_tensor contents_original(Contents *contents, oh_tensor tensor)
{
    oh_pass *pass = contents->pass;
    int32_t element = oh_element_of(pass, tensor);
    if (!element || element > OH_FLOAT6E3M2 || oh_sparse_parts(pass, tensor, NULL, NULL) ||
        !oh_is_cheap_to_sample(pass, tensor))
        return tensor;
    Branch *branch = branch_by_type(contents, tensor);
    if (branch->first == tensor || !oh_tensor_size(pass, tensor))
        return branch->first;
    branch = descend(contents, branch, tensor, sample_of);
    // Where the samples agree the rest most often does, which needs no digest.
    if (!branch->has_forked && have_same_bytes(contents, branch->first, tensor))
        return branch->first;
    branch = descend(contents, branch, tensor, digest_of);
    return have_same_bytes(contents, branch->first, tensor) ? branch->first : tensor;
}
