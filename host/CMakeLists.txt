# Everything but main() is a library, which the tests link too.
find_program(PROTOC_C protoc-c REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS io/wire/*.proto)
foreach(schema IN LISTS schemas)
  get_filename_component(stem ${schema} NAME_WE)
  add_custom_command(
    OUTPUT ${stem}.pb-c.c ${stem}.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR}/io/wire ${schema}
    DEPENDS ${schema})
  list(APPEND generated ${stem}.pb-c.c)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(onnxhost_core STATIC ${sources} ${generated})
target_include_directories(onnxhost_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(onnxhost_core SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(onnxhost_core PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64 ONNXHOST_VERSION="${PROJECT_VERSION}"
                                                OH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL)
target_link_libraries(onnxhost_core PUBLIC onnxhost_operators PkgConfig::PROTOBUF_C PkgConfig::JANSSON Threads::Threads
                                           ${CMAKE_DL_LIBS} m)

add_executable(onnxhost driver/main.c)
target_link_libraries(onnxhost PRIVATE onnxhost_core)
set_target_properties(onnxhost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The objects also hold ordinary code, which the test programs link without optimising it again. Only GCC can do that.
if(ONNXHOST_LTO AND CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_compile_options(onnxhost_core PRIVATE -flto -ffat-lto-objects)
  target_link_options(onnxhost_core INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,onnxhost>,-flto=auto,-fno-lto>)
endif()
