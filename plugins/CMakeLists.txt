# Each folder is one plugin, which is built as a third party's is: it sees the public SDK, and lib/.
add_compile_definitions(OH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL) # they ship with the host
add_subdirectory(lib)
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true *)
list(FILTER folders EXCLUDE REGEX "/lib$")
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(sources)
    get_filename_component(name ${folder} NAME)
    onnxhost_add_plugin(${name} ${sources})
    target_link_libraries(${name} PRIVATE onnxhost_lib)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ONNXHOST_PLUGIN_FOLDER})
    list(APPEND bundled ${name})
  endif()
endforeach()
set(ONNXHOST_BUNDLED_PLUGINS ${bundled} PARENT_SCOPE)

# The host loads DOMAIN.shapes for a model that imports DOMAIN.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${ONNXHOST_PLUGIN_FOLDER})
file(CREATE_LINK microsoft_shapes.so ${PROJECT_BINARY_DIR}/${ONNXHOST_PLUGIN_FOLDER}/com.microsoft.shapes SYMBOLIC)
