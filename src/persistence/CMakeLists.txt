af_part(persistence af_backup af_service PRIVATE CLI11::CLI11)
add_executable(af-persistence main.cpp)
target_link_libraries(af-persistence PRIVATE af_persistence af::il)
