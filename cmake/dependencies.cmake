# Finds what the host links, as the targets PkgConfig::PROTOBUF_C, PkgConfig::JANSSON and Threads::Threads.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c>=1.3.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11) # for json_error_code()

if(ONNXHOST_STATIC_DEPENDENCIES)
  foreach(package PROTOBUF_C JANSSON)
    find_library(${package}_ARCHIVE lib${${package}_LIBRARIES}.a HINTS ${${package}_LIBDIR} REQUIRED)
    set_target_properties(PkgConfig::${package} PROPERTIES INTERFACE_LINK_LIBRARIES ${${package}_ARCHIVE})
  endforeach()
endif()
