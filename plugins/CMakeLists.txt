# Each folder is one plugin, which is built as a third party's is: it sees the public SDK and nothing else.
add_compile_definitions(OH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL) # they ship with the host
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(sources)
    get_filename_component(name ${folder} NAME)
    onnxhost_add_plugin(${name} ${sources})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ONNXHOST_PLUGIN_FOLDER})
    list(APPEND bundled ${name})
  endif()
endforeach()
set(ONNXHOST_BUNDLED_PLUGINS ${bundled} PARENT_SCOPE)
