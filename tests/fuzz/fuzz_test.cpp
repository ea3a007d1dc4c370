#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <random>

#include "base/files.hpp"
#include "fuzz/seeds.hpp"
#include "fuzz/target.hpp"

namespace af::fuzz {
namespace {

const std::map<std::string, std::string (*)(std::string_view)> targets = {
    {"frames", frames}, {"routes", routes}, {"specs", specs}, {"stack_files", stack_files}};

}  // namespace

TEST_CASE("the seeds are taken, and damaged ones do no harm") {
  std::minstd_rand random(1);
  for (const auto& [name, inputs] : seeds()) {
    for (const std::string& seed : inputs) {
      INFO(name << ": " << seed);
      const std::string answer = targets.at(name)(seed);
      CHECK_THAT(answer, Catch::Contains(name == "frames"   ? "test-il"
                                         : name == "routes" ? "HTTP/1.1 "
                                                            : "taken"));
      for (int i = 0; i < 100; ++i) {
        std::string damaged = seed + (i % 2 == 0 ? "" : " ");
        damaged[random() % damaged.size()] = static_cast<char>(random());
        REQUIRE_NOTHROW(targets.at(name)(damaged));
      }
    }
  }
}

TEST_CASE("what fuzzing has found stays fixed") {
  CHECK_THAT(specs(R"({"Name":"a","ContainerSpec":{"Image":"x","Env":["a{{.Node.ID}}","a{{b}}"]}})"),
             Catch::Contains("name cannot hold"));
}

// scripts/fuzz runs this.
TEST_CASE("the seeds are written to the folder that AF_CORPUS names", "[.corpus]") {
  for (const auto& [name, inputs] : seeds()) {
    const std::filesystem::path folder = std::filesystem::path(environment("AF_CORPUS")) / name;
    std::filesystem::create_directories(folder);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      CHECK(std::ofstream(folder / std::to_string(i)) << inputs[i]);
    }
  }
}

}  // namespace af::fuzz
