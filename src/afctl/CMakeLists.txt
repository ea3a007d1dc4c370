af_part(afctl af_scenario af_gateway PRIVATE CLI11::CLI11 cpprestsdk::cpprest)
add_executable(afctl main.cpp)
target_link_libraries(afctl PRIVATE af_afctl)
