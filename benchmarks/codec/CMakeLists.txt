add_custom_command(
  OUTPUT node.pb-c.c node.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/node.proto
  DEPENDS node.proto)
add_executable(codec codec.c node.pb-c.c)
target_include_directories(codec SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/host)
target_link_libraries(codec PRIVATE onnxhost_core)
