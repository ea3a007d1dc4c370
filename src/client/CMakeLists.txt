af_part(client af_il af_model af_net PRIVATE af_wire)

# libaf-il.so. Its users need none of what it is built from.
add_library(af-il SHARED $<TARGET_OBJECTS:af_client>)
add_library(af::il ALIAS af-il)
target_link_libraries(af-il PRIVATE af_client)
target_link_options(af-il PRIVATE LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(af-il PUBLIC cxx_std_20)
target_include_directories(af-il PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(af-il PROPERTIES EXPORT_NAME il VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
