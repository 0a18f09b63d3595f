// What a model may not exceed. docs/guarantees.md lists these for users.
#ifndef HOST_SUPPORT_LIMITS_H
#define HOST_SUPPORT_LIMITS_H

enum {
    LIMIT_RANK = 128,
    LIMIT_GRAPH_DEPTH = 64,                  // subgraphs within subgraphs
    LIMIT_TYPE_DEPTH = 32,                   // sequences, maps and optionals within each other
    LIMIT_IMPORTS = 1024,                    // opset imports of a model or a function
    LIMIT_CALL_DEPTH = 256,                  // function calls and subgraphs on the way to any one node
    LIMIT_EXPANDED_NODES = 10 * 1000 * 1000, // nodes that inlining every function call would add
    LIMIT_TEXT_SIZE = 256 << 20,             // bytes of a model in ONNX's text syntax
    LIMIT_PULLS = 64, // calls of producers that one call leads to; past it sources are held, and nothing is refused
};

#endif
