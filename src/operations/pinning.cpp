#include "operations/pinning.hpp"

#include <deque>

#include "base/text.hpp"
#include "il/forwarding_client.hpp"
#include "reconcile/topics.hpp"
#include "spec/image.hpp"
#include "spec/service.hpp"

namespace af::operations {
namespace {

namespace topic = reconcile::topic;

constexpr int parallel_lookups = 16;
/// For all the lookups of one transaction together.
constexpr Duration registry_patience = std::chrono::seconds(10);

/// The services of a transaction by their images, for those whose tags can move.
using Users = std::map<std::string, std::vector<std::string>>;

Users movable_images(const Context& context, const Transaction& transaction) {
  Users users;
  for (const Operation& operation : transaction.operations) {
    const bool is_spec = equal_ignoring_case(operation.topic, topic::desired) ||
                         equal_ignoring_case(operation.topic, topic::desired_alias);
    if (!is_spec || operation.kind != Operation::Kind::put || operation.value.size() > limit::value_bytes) {
      continue;
    }
    // A faulty spec is passed over here, and refused by its hook.
    const auto written = parse_json(operation.value);
    if (!written) continue;
    const Json& flat = spec::peek(*written, {"ContainerSpec", "Image"});
    const auto image = spec::parse_image(
        text_of(flat.is_null() ? spec::peek(*written, {"TaskTemplate", "ContainerSpec", "Image"}) : flat));
    const std::string name = operation.key.empty() ? text_of(spec::peek(*written, {"Name"})) : operation.key;
    if (!image || !image->can_move() || name.empty()) continue;
    // To give a digest to a service that runs without one would restart it, and taking over must not.
    const reconcile::View view = context.view_of(name);
    const bool is_takeover = view.live() != nullptr && view.live()->id != view.dossier().record.service_id &&
                             view.live()->id != view.dossier().record.tombstone.service_id;
    if (!is_takeover || spec::image_of(view.live()->normal) != image->text()) {
      users[image->text()].push_back(name);
    }
  }
  return users;
}

/// One transaction's lookups.
struct Lookups {
  const Context& context;
  Users users;
  Instant deadline;
  std::shared_ptr<Transaction> transaction;
  Handle all_done;
};

void look_up_next(const std::shared_ptr<Lookups>& lookups) {
  const Duration left = lookups->deadline - lookups->context.loop.instant();
  if (lookups->users.empty() || left <= Duration{}) return;
  auto next = lookups->users.extract(lookups->users.begin());
  lookups->context.engine->resolve_digest(
      next.key(), left, [lookups, image = next.key(), names = std::move(next.mapped())](const auto& digest) {
        for (const std::string& name : names) {
          if (!digest || digest->empty()) break;
          lookups->transaction->put(topic::controls, name,
                                    dump({{"Action", "pin"}, {"Image", image}, {"Digest", *digest}}));
        }
        look_up_next(lookups);
      });
}

class PinningClient final : public il::ForwardingClient {
 public:
  PinningClient(std::unique_ptr<Client> inner, const Context& context)
      : ForwardingClient(std::move(inner)), context_(context) {}

  void commit(Transaction transaction, Done<Commit> done) override {
    const auto line = lines_.find(transaction.ticket.session);
    if (line == lines_.end()) return pin_and_commit(std::move(transaction), std::move(done));
    line->second.emplace_back(std::move(transaction), std::move(done));
  }

 private:
  /// Lets those go on that have waited for one transaction's lookups.
  void release(const std::string& session) {
    if (auto line = lines_.extract(session)) {
      for (auto& [transaction, done] : line.mapped()) commit(std::move(transaction), std::move(done));
    }
  }

  void pin_and_commit(Transaction transaction, Done<Commit> done) {
    const bool can_ask = context_.engine != nullptr && !context_.reconciler->observer().fault();
    Users users = can_ask ? movable_images(context_, transaction) : Users{};
    // A repeat has the outcomes of the first transaction's pins, whether or not it has any itself.
    const bool may_repeat = !transaction.idempotency.key.empty() && !transaction.operations.empty();
    if (users.empty() && !may_repeat) return inner().commit(std::move(transaction), std::move(done));

    if (!transaction.ticket.session.empty()) lines_[transaction.ticket.session];
    const std::size_t own = transaction.operations.size();
    const auto pinned = std::make_shared<Transaction>(std::move(transaction));
    const auto without_pins = [own, done = std::move(done)](Result<Commit> commit) {
      if (commit && commit->memo.empty()) commit->outcomes.resize(own);
      if (!commit && own == 1) commit.error().index.reset();
      done(std::move(commit));
    };
    const Handle all_done = when_all(context_.loop, lifetime_.guard([this, pinned, without_pins] {
      const std::string session = pinned->ticket.session;
      inner().commit(std::move(*pinned), without_pins);
      release(session);
    }));
    const auto lookups = std::make_shared<Lookups>(
        Lookups{context_, std::move(users), context_.loop.instant() + registry_patience, pinned, all_done});
    for (int i = 0; i < parallel_lookups; ++i) look_up_next(lookups);
  }

  const Context& context_;
  /// By session, whose transactions keep their order.
  std::map<std::string, std::deque<std::pair<Transaction, Done<Commit>>>> lines_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Client> pinning_images(std::unique_ptr<Client> client, const Context& context) {
  return std::make_unique<PinningClient>(std::move(client), context);
}

}  // namespace af::operations
