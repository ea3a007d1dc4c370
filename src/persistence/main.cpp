#include "persistence/service.hpp"
#include "persistence/tools.hpp"

int main(int argc, char** argv) {
  const bool checks_health = argc == 2 && std::string_view(argv[1]) == "health";
  if (argc > 1 && !checks_health) return af::persistence::run_tool(argc, argv);
  return af::service::run("af-persistence", checks_health, af::persistence::serve);
}
