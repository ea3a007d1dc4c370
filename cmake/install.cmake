# What `cmake --install` puts where. Each component is one package of scripts/package.

# Without this, CMake pads the built files' search path with colons, which stand for the working folder.
set_target_properties(af-il PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS af-il EXPORT af LIBRARY COMPONENT library NAMELINK_COMPONENT headers)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(afConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(af_cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/af)
install(EXPORT af NAMESPACE af:: FILE afConfig.cmake DESTINATION ${af_cmake_folder} COMPONENT headers)
install(FILES ${PROJECT_BINARY_DIR}/afConfigVersion.cmake DESTINATION ${af_cmake_folder} COMPONENT headers)
install(DIRECTORY include/af TYPE INCLUDE COMPONENT headers)
install(FILES specs/il.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/af COMPONENT headers)

if(NOT AF_PROGRAMS)
  return()
endif()

# The programs find the library beside them, in the build folder and wherever they are installed.
set(af_search_path $ORIGIN/../lib $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
list(REMOVE_DUPLICATES af_search_path)
set_target_properties(afd afctl af-persistence af-sandbox PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${af_search_path}")

install(TARGETS afd af-persistence af-sandbox COMPONENT daemon)
install(FILES deploy/afd.yaml deploy/alerts.yml specs/openapi.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/af COMPONENT daemon)
install(TARGETS afctl COMPONENT cli)
install(FILES specs/service.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/af COMPONENT cli)
