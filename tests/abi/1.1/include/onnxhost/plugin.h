// The onnxhost SDK: the one header that a plugin includes. It needs only libc, and builds as C99, C++11 or
// later. Descriptors use designated initializers, which GCC and Clang take before C++20 too, in the declared order.
//
//     #include <onnxhost/plugin.h>
//
//     static void run(oh_pass *pass)
//     {
//         OH_FOR_EACH_NODE (pass, sum, "Sum") {
//             if (oh_input_count(pass, sum) == 2) {
//                 oh_applied(pass, sum, "became an Add");
//                 oh_set_operator(pass, sum, "", "Add", NULL);
//             }
//         }
//     }
//
//     OH_PLUGIN(.name = "sum_to_add", .summary = "Make a Sum of two an Add", .effects = OH_REWRITES_NODES, .run = run)
//
// There are four callbacks: a pass's `check` and `run`, a shape rule and a producer. The first three get an oh_pass,
// which is good on that thread until they return. None may be left by an exception or by longjmp().
//
// The host owns all memory, so a plugin frees nothing. It copies every string that it is given and keeps no pointer
// into the plugin's memory, except to the descriptors, which must be static. A handle lasts as long as the model, also
// into later runs, but it is *stale* once its object is erased.
//
// The first call that fails sticks: later calls do nothing (see oh_failed()) and the host exits with 3, naming the
// call, so a plugin need not check each one. A *bad handle* is one of the wrong kind, or one that is NULL or stale
// where the function does not say that it takes that. A *missing* name is NULL or "". A helper fails as the functions
// that it calls do, and what it returns lasts as theirs does.
#ifndef ONNXHOST_PLUGIN_H
#define ONNXHOST_PLUGIN_H

#include "abi.h"
#include "edit.h"
#include "graph.h"
#include "helpers.h"
#include "parts.h"
#include "producers.h"
#include "run.h"
#include "tensors.h"
#include "types.h"

// An array of descriptors as an oh_list.
#define OH_LIST(array)                                                                                                 \
    {                                                                                                                  \
        array, sizeof(array) / sizeof((array)[0]), sizeof((array)[0])                                                  \
    }

#ifdef __cplusplus
#define OH_EXPORT extern "C" __attribute__((visibility("default")))
// A descriptor leaves out the fields that it does not need, which C++ compilers warn of.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#else
#define OH_EXPORT extern __attribute__((visibility("default")))
#endif

// Defines a plugin from `.passes = OH_LIST(...)`, `.operators = OH_LIST(...)` or both.
#define OH_LIBRARY(...)                                                                                                \
    OH_EXPORT const oh_plugin onnxhost_plugin;                                                                         \
    const oh_plugin onnxhost_plugin = {                                                                                \
        .magic = OH_MAGIC, .size = sizeof(oh_plugin), .abi_level = OH_ABI_LEVEL, __VA_ARGS__};

// Defines a plugin with one pass from the fields of its oh_pass_info.
#define OH_PLUGIN(...)                                                                                                 \
    static const oh_pass_info oh_only_pass[] = {{__VA_ARGS__}};                                                        \
    OH_LIBRARY(.passes = OH_LIST(oh_only_pass))

#endif
