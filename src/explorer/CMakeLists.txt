# The page's files and the OpenAPI document become part of afd.
file(GLOB assets CONFIGURE_DEPENDS ui/* ${PROJECT_SOURCE_DIR}/specs/openapi.json)
add_custom_command(OUTPUT assets.inc DEPENDS ${assets} embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_custom_target(af_assets DEPENDS assets.inc)
add_dependencies(af_generated af_assets)

af_part(explorer af_gateway)
add_dependencies(af_explorer af_assets)
target_include_directories(af_explorer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
