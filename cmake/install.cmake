# What `cmake --install` gives. No file holds the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/onnxhost)
set(staging ${PROJECT_BINARY_DIR}/package)

install(TARGETS onnxhost EXPORT onnxhost RUNTIME DESTINATION bin)
install(TARGETS ${ONNXHOST_BUNDLED_PLUGINS} LIBRARY DESTINATION ${ONNXHOST_PLUGIN_FOLDER})
install(FILES ${PROJECT_BINARY_DIR}/${ONNXHOST_PLUGIN_FOLDER}/com.microsoft.shapes
        DESTINATION ${ONNXHOST_PLUGIN_FOLDER})
install(DIRECTORY pipelines DESTINATION ${ONNXHOST_DATA_FOLDER} FILES_MATCHING PATTERN *.json PATTERN *.rules
        PATTERN *.table)

# A wheel has it as an entry point, which runs the environment's own Python.
if(NOT SKBUILD)
  install(PROGRAMS python/onnxhost/text_tests.py DESTINATION bin RENAME onnxhost-test)
endif()

install(FILES docs/onnxhost.1 DESTINATION share/man/man1)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION share/doc/onnxhost)
install(DIRECTORY docs DESTINATION share/doc/onnxhost PATTERN onnxhost.1 EXCLUDE)
install(DIRECTORY sdk/examples DESTINATION share/doc/onnxhost/sdk PATTERN build EXCLUDE)

install(TARGETS onnxhost_sdk onnxhost_rules EXPORT onnxhost ARCHIVE DESTINATION lib)
install(DIRECTORY sdk/include/onnxhost DESTINATION include FILES_MATCHING PATTERN *.h)

configure_package_config_file(cmake/onnxhost-config.cmake.in ${staging}/onnxhost-config.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS ONNXHOST_PLUGIN_FOLDER
                              NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${staging}/onnxhost-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT onnxhost NAMESPACE onnxhost:: FILE onnxhost-targets.cmake DESTINATION ${package_folder})
install(FILES ${staging}/onnxhost-config.cmake ${staging}/onnxhost-config-version.cmake cmake/onnxhost-plugin.cmake
              cmake/onnxhost-plugin.map DESTINATION ${package_folder})

foreach(module onnxhost onnxhost-rules)
  configure_file(cmake/${module}.pc.in ${staging}/${module}.pc @ONLY)
  install(FILES ${staging}/${module}.pc DESTINATION lib/pkgconfig)
endforeach()
