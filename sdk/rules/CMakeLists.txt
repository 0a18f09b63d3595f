# libonnxhost_rules.a: what the rule engine needs of plugins/lib, linked into one object that has one global symbol. So
# no name in it can clash with one of a vendor's.
add_library(onnxhost_rules_entry OBJECT apply_rules.c)
target_compile_definitions(onnxhost_rules_entry PRIVATE OH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL)
target_link_libraries(onnxhost_rules_entry PRIVATE onnxhost_lib)
set_target_properties(onnxhost_rules_entry PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# objcopy cannot hide a symbol that is compiled at link time, which a distribution's flags may ask for.
if(CMAKE_C_FLAGS MATCHES -flto)
  foreach(target onnxhost_rules_entry onnxhost_lib onnxhost_operators)
    target_compile_options(${target} PRIVATE -fno-lto)
  endforeach()
endif()

# The compiler picks the system's linker, where CMAKE_LINKER may be an lld that cannot dissolve section groups.
add_custom_command(
  OUTPUT engine.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--force-group-allocation -o engine.o
          $<TARGET_OBJECTS:onnxhost_rules_entry> $<TARGET_FILE:onnxhost_lib> $<TARGET_FILE:onnxhost_operators>
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=oh_apply_rules engine.o
  DEPENDS onnxhost_rules_entry $<TARGET_OBJECTS:onnxhost_rules_entry> onnxhost_lib onnxhost_operators)

add_library(onnxhost_rules STATIC engine.o)
target_link_libraries(onnxhost_rules INTERFACE onnxhost::sdk m)
set_target_properties(onnxhost_rules PROPERTIES EXPORT_NAME rules LINKER_LANGUAGE C
                                                ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
