cmake_minimum_required(VERSION 3.18)
project(onnxhost VERSION 1.1.0 DESCRIPTION "opt for ONNX" LANGUAGES C)

option(BUILD_TESTING "Build the unit tests, if cmocka is installed" ON)
option(ONNXHOST_FUZZ "Build the libFuzzer targets; use the preset `fuzz`" OFF)
option(ONNXHOST_WERROR "Treat warnings as errors" OFF)
option(ONNXHOST_STATIC_DEPENDENCIES "Link protobuf-c and jansson into the binary" OFF)

# A compiler cache is the mark of a tree that is rebuilt often, where a slow link would cost the most.
string(COMPARE EQUAL "${CMAKE_C_COMPILER_LAUNCHER}" "" built_once)
option(ONNXHOST_LTO "Optimise a release binary at link time" ${built_once})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${ONNXHOST_WERROR}>:-Werror> $<$<BOOL:${ONNXHOST_FUZZ}>:-fsanitize=fuzzer-no-link>)

# The binary finds plugins and pipelines relative to itself, so these are the same in the build tree and under every
# prefix, whatever the distribution calls its library folder.
set(ONNXHOST_PLUGIN_FOLDER lib/onnxhost)
set(ONNXHOST_DATA_FOLDER share/onnxhost)

include(cmake/dependencies.cmake)
include(cmake/onnxhost-plugin.cmake)

add_library(onnxhost_sdk INTERFACE)
add_library(onnxhost::sdk ALIAS onnxhost_sdk)
set_target_properties(onnxhost_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(onnxhost_sdk INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sdk/include>
                                                  $<INSTALL_INTERFACE:include>)

add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(sdk/rules)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${ONNXHOST_DATA_FOLDER})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/pipelines ${PROJECT_BINARY_DIR}/${ONNXHOST_DATA_FOLDER}/pipelines SYMBOLIC)

include(cmake/install.cmake)
include(cmake/package.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(ONNXHOST_FUZZ)
  add_subdirectory(fuzz)
endif()

if(BUILD_TESTING)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
  if(CMOCKA_FOUND)
    enable_testing()
    add_subdirectory(tests)
  endif()

  add_subdirectory(benchmarks/codec)

  # The end-to-end tests build these from outside. As a target they get flags in compile_commands.json, for linters.
  file(GLOB outside CONFIGURE_DEPENDS sdk/examples/*/*.c tests/abi/*/*.c)
  add_library(onnxhost_outside OBJECT EXCLUDE_FROM_ALL ${outside})
  target_link_libraries(onnxhost_outside PRIVATE onnxhost::sdk)
endif()
