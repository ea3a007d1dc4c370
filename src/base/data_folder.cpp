#include "base/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include "base/crypto.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace af {
namespace {

void must(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace

void sync_path(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
  must((descriptor < 0 || close(descriptor) == 0) && is_synced, "cannot sync " + quote(path.string()));
}

DataFolder::DataFolder(std::filesystem::path path, std::string_view program) : path_(std::move(path)) {
  const std::string name = "the data folder " + quote(path_.string());
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(path_, error);
  if (error) throw std::system_error(error, "cannot make " + name);
  if (is_new) sync_path(path_ / "..");
  descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  must(descriptor_ >= 0, "cannot open " + name);
  // The kernel drops the lock however the process ends, so none is ever stale.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  close(descriptor_);
  if (cause == EWOULDBLOCK) throw std::runtime_error("another " + std::string(program) + " is using " + name);
  throw std::system_error(cause, std::generic_category(), "cannot lock " + name);
}

DataFolder::~DataFolder() {
  close(descriptor_);
}

std::string DataFolder::secret(const std::string& name) const {
  const std::string stored = read_or_make(name, [] { return random_hex(32) + '\n'; });
  std::string line(trim(without_bom(stored)));
  if (line.empty() || printable(line) != line) {
    throw std::runtime_error(quote((path_ / name).string()) +
                             " must hold one line of text. Delete it to get a new one");
  }
  return line;
}

std::string DataFolder::read_or_make(const std::string& name,
                                     const std::function<std::string()>& make) const {
  auto stored = read_file(path_ / name, 4096);
  if (stored || stored.error().code != Code::not_found) return std::move(stored).value();
  std::string fresh = make();
  write(name, fresh);
  return fresh;
}

void DataFolder::write(const std::string& name, const std::string& content) const {
  const std::filesystem::path file = path_ / name;
  const std::string unfinished = file.string() + ".new";
  const int descriptor = open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const bool is_synced = descriptor >= 0 &&
                         ::write(descriptor, content.data(), content.size()) == std::ssize(content) &&
                         fsync(descriptor) == 0;
  must((descriptor < 0 || close(descriptor) == 0) && is_synced &&
           rename(unfinished.c_str(), file.c_str()) == 0,
       "cannot write " + quote(file.string()));
  sync_path(path_);
}

}  // namespace af
