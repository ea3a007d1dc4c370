#include "persistence/restore_job.hpp"

#include <spdlog/spdlog.h>

#include <fstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "il/topic.hpp"
#include "service/runtime.hpp"

namespace af::persistence {
namespace {

constexpr const char* job_file = "restore.json";

std::string last_applied(Il& il, const std::string& service) {
  const Listing history = il.list("AFHistory", {service + "/"}).value();
  std::string time;
  for (const EntryPtr& entry : history.entries) {
    const Json past = json_of(entry->value);
    if (dig(past, "Cause") == "apply") time = text_of(dig(past, "Time"));
  }
  return time;
}

}  // namespace

RestoreJob::RestoreJob(const Settings& settings, const Shelf& shelf) : settings_(settings), shelf_(shelf) {
  const auto text = read_file(shelf.path(job_file));
  if (!text && text.error().code == Code::not_found) return;
  const Json job = json_of(text.value());
  if (dig(job, "Format") != backup::format) {
    throw backup::NewerFormat(quote(shelf.path(job_file).string()) +
                              " is damaged, or of a newer format. Use a newer program, or remove it");
  }
  request_ = job.at("Request");
  service_id_ = job.at("Service");
  applied_ = job.at("Applied");
  from_ = job.at("From");
  il_id_ = job.at("Into");
  overwrites_ = job.at("Overwrites");
  is_done_ = job.at("Done");
  progress_ = {job.at("Topic"), job.at("Key"), job.at("Written"), job.at("Problems")};
}

Json RestoreJob::summary() const {
  if (il_id_.empty()) return nullptr;
  return {
      {"From", from_}, {"Done", is_done_}, {"Written", progress_.written}, {"Problems", progress_.problems}};
}

void RestoreJob::store() const {
  Json job = summary();
  job.update({{"Format", backup::format},
              {"Request", request_},
              {"Service", service_id_},
              {"Applied", applied_},
              {"Into", il_id_},
              {"Overwrites", overwrites_},
              {"Topic", progress_.topic},
              {"Key", progress_.key}});
  shelf_.folder().write(job_file, dump(job));
}

void RestoreJob::settle() {
  if (settings_.restore_request.empty() && !std::exchange(request_, {}).empty()) store();
}

void RestoreJob::begin() {
  const std::string from = settings_.restore_from.empty()
                               ? backup::default_set(settings_.volume, service::now())
                               : settings_.restore_from;
  // To go on would report success, and perhaps it is only the wrong volume or node.
  if (from.empty() || !std::filesystem::is_directory(shelf_.path(from) / "topics")) {
    throw Exception(
        {Code::not_found, from.empty()
                              ? "It is to restore, but its volume holds no backup. Is it on the right node?"
                              : "restoreFrom: the volume has no set " + quote(from) + "."});
  }
  if (settings_.overwrites && from != backup::current_set) shelf_.keep_before_overwrite(service::now());
  std::tie(request_, from_, overwrites_, is_done_) =
      std::tuple(settings_.restore_request, from, settings_.overwrites, false);
  il_id_.clear();
}

void RestoreJob::run(Il& il, const std::function<void()>& keep_going) {
  if (settings_.restore_request.empty()) {
    if (std::exchange(is_done_, true)) return;
    progress_.problems.emplace_back("It was called off before its end, by a deployment without restore.");
    request_.clear();
    return store();
  }
  const Cursor present = il.list(il::tokens_topic, {.limit = 0}).value().cursor;
  // A service that afd makes again, because it or its swarm was lost, has another ID but was not deployed
  // anew.
  const std::string applied = last_applied(il, settings_.name);
  const bool is_same = settings_.service_id == service_id_ || (!applied.empty() && applied == applied_);
  if (!is_same || settings_.restore_request != request_) begin();
  const bool is_news = service_id_ != settings_.service_id || applied_ != applied || il_id_.empty();
  std::tie(service_id_, applied_) = std::tie(settings_.service_id, applied);
  if (!is_done_ && il_id_ != il.il_id()) {
    il_id_ = il.il_id();
    progress_ = {};
  }
  if (is_news) store();
  if (is_done_) return;
  spdlog::info("restoring from {}", from_);
  backup::Reader set(shelf_.path(from_));
  restore(il, set, overwrites_, progress_, [&] {
    store();
    keep_going();
  });
  for (const std::string& problem : progress_.problems) spdlog::error("{}", problem);
  const Cursor& own = set.origin().cursor;
  if (from_.starts_with("kept/") || own.epoch != present.epoch || own.revision > present.revision) {
    std::ofstream(shelf_.path(from_) / backup::restored_mark).put('\n');
  }
  is_done_ = true;
  store();
  spdlog::info("restored revision {}, with {} writes", set.origin().cursor.revision, progress_.written);
}

}  // namespace af::persistence
