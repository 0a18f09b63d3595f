# What the bundled passes share. The operator table is a library of its own, which the host links too.
add_library(onnxhost_operators STATIC operators/operators.c)
target_include_directories(onnxhost_operators PUBLIC ..)
target_link_libraries(onnxhost_operators PUBLIC onnxhost::sdk)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/operators/[^/]*$")
add_library(onnxhost_lib STATIC ${sources})
target_link_libraries(onnxhost_lib PUBLIC onnxhost_operators m)

set_target_properties(onnxhost_operators onnxhost_lib PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# Each operation rounds on its own, as a runtime's nodes do. Nothing reads errno, so a square root is one instruction.
# Nothing traps either, so a loop that chooses between two numbers becomes vectors.
target_compile_options(onnxhost_lib PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
