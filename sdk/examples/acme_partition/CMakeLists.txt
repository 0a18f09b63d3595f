cmake_minimum_required(VERSION 3.18)
project(acme-onnxhost VERSION 1.0.0 DESCRIPTION "Acme's back end for onnxhost" LANGUAGES C)

find_package(onnxhost 1.1 REQUIRED)
onnxhost_add_plugin(acme_partition acme_partition.c compiler.c)

add_library(acme_runtime MODULE runtime.c chip.c)
target_link_libraries(acme_runtime PRIVATE m)

# The host looks in these folders under every prefix, and loads DOMAIN.shapes for a model that imports DOMAIN.
install(TARGETS acme_partition DESTINATION lib/onnxhost)
install(FILES $<TARGET_FILE:acme_partition> DESTINATION lib/onnxhost RENAME com.acme.shapes)
install(FILES acme.json DESTINATION share/onnxhost/pipelines)
install(FILES acme.rules DESTINATION share/onnxhost/pipelines/rules)
install(TARGETS acme_runtime DESTINATION lib)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Acme")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
include(CPack)
