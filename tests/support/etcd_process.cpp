#include "support/etcd_process.hpp"

#include <sys/wait.h>

#include <csignal>
#include <regex>

#include "base/files.hpp"
#include "support/afd_process.hpp"

namespace af::test {
namespace {

struct EtcdProcess {
  EtcdProcess() {
    const std::string log = folder.write("log", "");
    const std::string any_port = "http://127.0.0.1:0";
    process = spawn({"etcd", "--data-dir", folder.path() / "data", "--listen-client-urls", any_port,
                     "--advertise-client-urls", any_port, "--listen-peer-urls", any_port,
                     "--heartbeat-interval", "10", "--election-timeout", "100", "--logger", "zap"},
                    log);
    wait_until([&] {
      const std::string text = read_file(log).value();
      std::smatch found;
      if (!std::regex_search(text, found,
                             std::regex(R"re(serving client traffic[^\n]*"address":"([0-9.:]+)")re"))) {
        return false;
      }
      url = "http://" + found[1].str();
      return true;
    });
  }
  EtcdProcess(const EtcdProcess&) = delete;
  EtcdProcess& operator=(const EtcdProcess&) = delete;
  ~EtcdProcess() {
    kill(process, SIGKILL);
    waitpid(process, nullptr, 0);
  }

  TempDir folder;
  pid_t process = 0;
  std::string url;
};

}  // namespace

const std::string& etcd_url() {
  static const EtcdProcess etcd;
  return etcd.url;
}

}  // namespace af::test
