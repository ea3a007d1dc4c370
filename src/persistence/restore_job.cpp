#include "persistence/restore_job.hpp"

#include <spdlog/spdlog.h>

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
  settled_request_ = text_of(dig(job, "Settled"));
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
              {"Settled", settled_request_},
              {"Service", service_id_},
              {"Applied", applied_},
              {"Into", il_id_},
              {"Overwrites", overwrites_},
              {"Topic", progress_.topic},
              {"Key", progress_.key}});
  shelf_.folder().write(job_file, dump(job));
}

void RestoreJob::settle() {
  if (request_ == settings_.restore_request && settled_request_ == request_) return;
  settled_request_ = request_ = settings_.restore_request;
  store();
}

void RestoreJob::begin() {
  const std::string from = settings_.restore_from.empty()
                               ? backup::default_set(settings_.volume, service::now())
                               : settings_.restore_from;
  // To go on would report success, and perhaps it is only the wrong volume or node.
  if (from.empty() || !backup::is_set(shelf_.path(from))) {
    throw Exception(
        {Code::not_found, from.empty()
                              ? "It is to restore, but its volume holds no backup. Is it on the right node?"
                              : "restoreFrom: the volume has no set " + quote(from) + "."});
  }
  if (settings_.overwrites && from != backup::current_set) shelf_.keep_before_overwrite(service::now());
  std::tie(request_, from_, overwrites_, is_done_) =
      std::tuple(settings_.restore_request, from, settings_.overwrites, false);
  il_id_.clear();
  if (settled_request_ == request_) settled_request_.clear();
}

void RestoreJob::call_off() {
  if (std::exchange(is_done_, true)) return;
  progress_.problems.emplace_back("It was called off before its end, by a deployment without this request.");
  request_.clear();
  store();
}

void RestoreJob::carry_out(Il& il, const std::function<void()>& keep_going) {
  const Cursor present = il.list(il::topics_topic, {.limit = 0}).value().cursor;
  spdlog::info("restoring from {}", from_);
  backup::Reader set(shelf_.path(from_));
  restore(il, set, overwrites_, progress_, [&] {
    store();
    keep_going();
  });
  const Cursor& own = set.origin().cursor;
  const bool is_set_aside =
      from_.starts_with("kept/") || own.epoch != present.epoch || own.revision > present.revision;
  // After problems it still has what the IL lacks, and stays the default set.
  if (is_set_aside && progress_.problems.empty()) shelf_.mark_restored(from_);
  is_done_ = true;
  store();
  if (progress_.problems.empty()) {
    spdlog::info("restored revision {}, with {} writes", own.revision, progress_.written);
  }
}

void RestoreJob::run(Il& il, const std::function<void()>& keep_going) {
  const std::string& request = settings_.restore_request;
  if (request.empty()) return call_off();
  // A service that afd makes again, because it or its swarm was lost, has another ID but was not deployed
  // anew.
  const std::string applied = last_applied(il, settings_.name);
  const bool is_same = settings_.service_id == service_id_ || (!applied.empty() && applied == applied_);
  // A rollback must not carry out an old request again, over the data of today.
  if (is_same && request != request_ && request == settled_request_) return call_off();
  if (!is_same || request != request_) begin();
  const bool is_news = service_id_ != settings_.service_id || applied_ != applied || il_id_.empty();
  std::tie(service_id_, applied_) = std::tie(settings_.service_id, applied);
  if (!is_done_ && il_id_ != il.il_id()) {
    il_id_ = il.il_id();
    progress_ = {};
  }
  if (is_news) store();
  if (!is_done_) carry_out(il, keep_going);
  if (progress_.problems.empty() || request == settled_request_) return;
  for (const std::string& problem : progress_.problems) spdlog::error("{}", printable(problem));
  throw IncompleteRestore(fmt::format(
      "The restore from {} is incomplete; afctl backup lists its problems. To go on with what has come back, "
      "deploy this service without restore.",
      from_));
}

}  // namespace af::persistence
