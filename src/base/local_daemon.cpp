#include "base/local_daemon.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/files.hpp"
#include "base/loop.hpp"

namespace af {
namespace {

std::filesystem::path note_for(std::uint16_t port) {
  const std::string folder =
      geteuid() == 0 ? "/run" : environment("XDG_RUNTIME_DIR", environment("HOME") + "/.cache");
  return std::filesystem::path(folder) / "af" / std::to_string(port);
}

}  // namespace

Handle announce_daemon(std::uint16_t port, const std::filesystem::path& data_folder) {
  const std::filesystem::path note = note_for(port);
  std::error_code ignored;
  std::filesystem::create_directories(note.parent_path(), ignored);
  std::ofstream(note) << getpid() << ' ' << std::filesystem::absolute(data_folder) << '\n';
  return on_release([note] { unlink(note.c_str()); });
}

std::filesystem::path find_daemon(std::uint16_t port) {
  pid_t process = 0;
  std::filesystem::path data_folder;
  std::ifstream(note_for(port)) >> process >> data_folder;
  // After a crash the port may be someone else's, who must not be sent the token.
  return process > 0 && kill(process, 0) == 0 ? data_folder : std::filesystem::path();
}

}  // namespace af
