// Replaces the weight `w` by a chain of producers: in $STEPS, T transposes and E adds 1. Each call of an E prints the
// bytes that it made, its thread, and the KiB of shared memory in use, which is where large intermediates would lie.
#ifndef OH_ABI_LEVEL
#define OH_ABI_LEVEL 2
#endif
#include <onnxhost/plugin.h>
#include <onnxhost/transpose.h>

#include <pthread.h>
#include <stdlib.h>

static long shared_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssShmem:", 9) == 0)
            kib = strtol(line + 9, NULL, 10);
    if (status)
        (void)fclose(status);
    return kib;
}

static int32_t add_one(const oh_request *request)
{
    const float *in = oh_pull(request, 0, request->region);
    uint64_t count = in ? oh_region_count(request->region) : 0;
    for (uint64_t index = 0; index < count; index++)
        ((float *)request->out)[index] = in[index] + 1;
    (void)fprintf(stderr, "made %lu %lu %ld\n", (unsigned long)request->out_size, (unsigned long)pthread_self(),
                  shared_kib());
    return 0;
}

static void run(oh_pass *pass)
{
    oh_value weight = oh_find_value(pass, "w");
    oh_tensor tensor = oh_constant(pass, weight);
    for (const char *step = getenv("STEPS"); step && *step; step++)
        tensor =
            *step == 'T' ? oh_transpose_tensor(pass, tensor) : oh_map_tensor(pass, OH_FLOAT, tensor, add_one, NULL, 0);
    oh_replace_uses(pass, weight, oh_add_constant(pass, oh_main_graph(pass), tensor, NULL));
    oh_erase(pass, weight);
}

OH_PLUGIN(.name = "chain", .summary = "Make a chain", .effects = OH_REWRITES_NODES, .run = run)
