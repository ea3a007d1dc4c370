#include "afd/daemon.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "afd/doorway.hpp"
#include "afd/health.hpp"
#include "afd/leadership.hpp"
#include "afd/memory.hpp"
#include "afd/node.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "explorer/routes.hpp"
#include "gateway/audit.hpp"
#include "gateway/gate.hpp"
#include "gateway/sign_in.hpp"
#include "gateway/topic_routes.hpp"
#include "net/http_client.hpp"
#include "operations/pinning.hpp"
#include "reconcile/topics.hpp"
#include "swarm/credentials.hpp"
#include "swarm/docker_host.hpp"

namespace af::afd {
namespace {

std::size_t size_setting(const char* flag, const std::string& text, std::int64_t most) {
  const auto size = parse_size(text);
  if (size && *size >= 1024 && *size <= most) return static_cast<std::size_t>(*size);
  throw std::runtime_error(
      fmt::format("{} is a size such as 4M, from 1024 to {} bytes, not {}", flag, most, quote(text)));
}

il::StoreOptions store_options(const Settings& settings) {
  return {.bounds = {size_setting("--max-value-size", settings.max_value_size, limit::request_bytes / 2),
                     size_setting("--max-data-size", settings.max_data_size, std::int64_t{1} << 50)}};
}

/// Without descriptors to spare, afd could not take the connection for which a stranger makes way.
gateway::ServerLimits server_limits() {
  gateway::ServerLimits limits;
  const auto descriptors = static_cast<std::size_t>(sysconf(_SC_OPEN_MAX));
  limits.connections =
      std::min(limits.connections, descriptors - std::min<std::size_t>(descriptors / 4, 500));
  return limits;
}

net::Address engine_address(const Settings& settings) {
  swarm::DockerHost host = swarm::docker_host_from_environment();
  if (!settings.docker_host.empty()) host.url = settings.docker_host;
  return swarm::address_of(host).value();
}

struct SwarmSide {
  SwarmSide(net::EventLoop& loop, const net::Address& address, Client& client, reconcile::Catalog& catalog,
            reconcile::ReconcilerOptions options, std::function<void()> on_ready)
      : http(net::make_http_client(loop, address)),
        engine(*http, swarm::docker_credentials(loop, swarm::docker_config_folder())),
        reconciler(loop, client, catalog, engine, std::move(options), std::move(on_ready)) {}

  std::unique_ptr<net::Http> http;
  swarm::Engine engine;
  reconcile::Reconciler reconciler;
};

/// All parts of afd, for one reading of the IL. Members stand in the order in which they are built.
class Daemon {
 public:
  Daemon(const Settings& settings, const DataFolder& folder, const il::StoreOptions& options,
         const std::optional<net::Address>& docker)
      : settings_(settings),
        store_(open_store(folder, options)),
        doorway_(loop_, settings, folder),
        announcement_(announce_daemon(doorway_.port(), folder.path())),
        context_{.loop = loop_, .catalog = catalog_, .secret_key = folder.secret("secret.key")},
        gate_(loop_, store_,
              {folder.secret("admin.token"), context_.secret_key, std::bind_front(&Daemon::with_pins, this),
               [this] {
                 server_.close_dismissed();
                 sessions_.close_dismissed();
               }}) {
    add_routes();
    if (node_) join_cluster();
    tend_doorway({});
    // Stored states may be long out of date, so clients wait until the reconciler has had its first look.
    docker ? start_reconciler(*docker) : serve();
  }

  std::uint16_t port() const { return doorway_.port(); }

  /// Returns true if the IL has to be read anew, and false on a signal.
  bool run() {
    bool is_stopping = false;
    const auto stop = [this] { loop_.stop(); };
    const Handle signals = loop_.on_termination([&] {
      is_stopping = true;
      node_ ? node_->leave(stop) : stop();
    });
    loop_.run();
    return !is_stopping;
  }

 private:
  il::Store& open_store(const DataFolder& folder, const il::StoreOptions& options) {
    const auto ports = [this] { return own_ports(); };
    if (!settings_.etcd.empty()) return node_.emplace(loop_, settings_, folder, options, ports).store();
    if (std::filesystem::exists(folder.path() / NodeNote::file) &&
        !std::filesystem::exists(folder.path() / embedded_file)) {
      throw std::runtime_error(quote(folder.path().string()) +
                               " belongs to a node of a cluster. Give --etcd, or bring the IL here with afd "
                               "migrate --to embedded");
    }
    return embedded_.emplace(loop_, folder, options, ports).store;
  }

  /// Only those who may deploy make afd ask a registry.
  std::unique_ptr<Client> with_pins(std::unique_ptr<Client> client, const il::Principal& principal) const {
    const bool deploys = may_write(store_.state(), principal, lower(reconcile::topic::desired));
    return deploys ? operations::pinning_images(std::move(client), context_) : std::move(client);
  }

  gateway::Router::CatchUp catch_up() const {
    if (!store_.is_shared()) return nullptr;
    return [this](Done<> done) { store_.catch_up(std::move(done)); };
  }

  etcd::Member self() const {
    const bool is_reachable = !contact_.url.empty() && contact_.trouble.empty();
    return {node_ ? node_->id() : "",
            settings_.node_name,
            is_reachable ? contact_.url : doorway_.secure_url(),
            is_reachable ? contact_.url : "",
            AF_VERSION,
            !settings_.no_reconcile,
            store_.cursor().revision,
            swarm_ && !swarm_->reconciler.observer().fault() &&
                swarm_->reconciler.observer().snapshot().api != 0};
  }

  ClusterView cluster() const {
    if (!node_) return {self(), nullptr, "", {}};
    return {self(), &node_->roster(), Leadership::holder_in(store_.state()), node_->contact()};
  }

  std::set<std::int64_t> own_ports() const {
    std::vector<std::string> urls = cluster().urls();
    urls.push_back(contact_.url);
    std::set<std::int64_t> ports = {port()};
    for (const std::string& url : urls) {
      if (const auto number = parse_number<std::uint16_t>(split(url, ':').back())) ports.insert(*number);
    }
    return ports;
  }

  void add_routes() {
    add_health_routes(router_, {store_, server_, sessions_, context_, [this] { return cluster(); }});
    router_.add({"GET", "/_/ca", {}, [this](const gateway::ExchangePtr& exchange) {
                   exchange->reply({200, doorway_.authority(), "application/x-pem-file"});
                 }});
    router_.add({"GET", "/_/routes", {}, [this](const gateway::ExchangePtr& exchange) {
                   exchange->reply(gateway::json_response(router_.list()));
                 }});
    explorer::add_routes(router_);
    gateway::add_sign_in_routes(router_, loop_);
    operations::add_routes(router_, context_);
    gateway::add_session_route(router_, loop_, sessions_);
    gateway::add_read_routes(router_);
    gateway::add_write_routes(router_, loop_);
    gateway::add_event_routes(router_);
  }

  void join_cluster() {
    node_->start({.describe_self = [this] { return self(); },
                  .on_roster =
                      [this] {
                        name_members();
                        if (leadership_) leadership_->consider(node_->roster());
                      },
                  .on_cut_off =
                      [this] {
                        sessions_.close_all();
                        server_.close_event_streams();
                      },
                  .on_outdated = [this] { loop_.stop(); }});
  }

  void start_reconciler(const net::Address& docker) {
    reconcile::ReconcilerOptions options{.on_node_address = std::bind_front(&Daemon::tend_doorway, this)};
    if (node_) {
      leadership_.emplace(loop_, store_, node_->id(), [this](bool leads) { swarm_->reconciler.lead(leads); });
      options.confirm = std::bind_front(&Leadership::confirm, &*leadership_);
    }
    swarm_.emplace(loop_, docker, leadership_ ? leadership_->fenced() : *system_, catalog_,
                   std::move(options), [this] { serve(); });
    context_.engine = &swarm_->engine;
    context_.reconciler = &swarm_->reconciler;
  }

  void serve() {
    doorway_.open([this](net::StreamPtr stream) { server_.serve(std::move(stream)); });
    spdlog::info("listening on {}", doorway_.url());
  }

  void tend_doorway(const std::string& node_address) {
    doorway_.tend(node_address);
    contact_ = doorway_.contact();
    contact_.key = context_.secret_key;
    name_members();
    next_round_ = loop_.after(std::chrono::seconds(5), [this] { tend_doorway({}); });
  }

  /// Tells the library's sessions, and containers to come, where the IL is.
  void name_members() {
    const ClusterView view = cluster();
    sessions_.name_members(view.urls(), doorway_.authority());
    reconcile::Contact contact = contact_;
    if (const std::string all = view.advertised(); !all.empty()) {
      contact.url = all;
      contact.trouble.clear();
    }
    catalog_.set_contact(std::move(contact));
  }

  const Settings& settings_;
  net::EventLoop loop_;
  std::optional<EmbeddedIl> embedded_;
  std::optional<Node> node_;
  il::Store& store_;
  MemoryTrimmer trimmer_{loop_, store_};
  Doorway doorway_;
  Handle announcement_;
  /// This node's own.
  reconcile::Contact contact_;
  Handle next_round_;

  std::unique_ptr<Client> system_ = store_.connect({"reconciler", il::Role::system});
  reconcile::Catalog catalog_{*system_};
  operations::Context context_;
  gateway::Audit audit_{loop_, store_};
  gateway::OnRefusal on_refusal_ = [this](const gateway::Refusal& refusal) { audit_.add(refusal); };
  gateway::Router router_{[this](std::string_view token) { return gate_.admit(token); }, catch_up()};
  gateway::Server server_{loop_, router_, server_limits(), on_refusal_};
  gateway::Sessions sessions_{loop_, on_refusal_};
  gateway::Gate gate_;
  std::optional<Leadership> leadership_;
  std::optional<SwarmSide> swarm_;
};

}  // namespace

void run(Settings settings) {
  const il::StoreOptions options = store_options(settings);
  const auto docker = settings.no_reconcile ? std::nullopt : std::optional(engine_address(settings));
  net::Address address = net::parse_address(settings.listen, default_port).value();
  const DataFolder folder(settings.data_dir, "afd");
  for (bool goes_on = true; goes_on;) {
    Daemon daemon(settings, folder, options, docker);
    // A port that the kernel chose stays the same.
    address.port = daemon.port();
    settings.listen = net::to_text(address);
    goes_on = daemon.run();
  }
  spdlog::info("stopping; services keep running");
}

}  // namespace af::afd
