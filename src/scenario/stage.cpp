#include "scenario/stage.hpp"

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"
#include "scenario/forms.hpp"
#include "scenario/match.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

constexpr std::size_t arrows_kept = 300;

}  // namespace

Stage::Stage(const Scenario& its_scenario, World& its_world, Variant its_variant)
    : scenario(its_scenario), world(its_world), variant(std::move(its_variant)), ledger(world) {
  shared.change([&](Json& variables) {
    variables = {{"unique", random_hex(4)}};
    variables.update(scenario.environment);
    variables.update(variant.variables);
  });
}

void Stage::report(Finding finding, const Lane& lane) {
  std::unique_lock lock(mutex_);
  if (stop_.stop_requested()) return;
  if (finding.verdict == Verdict::fail) finding.verdict = verdict_;
  arrows_.push_back({lane, lane, finding.message, Arrow::Kind::failure, right_now() - began_});
  if (!finding_) finding_ = std::move(finding);
  const std::stop_source stop = stop_;
  lock.unlock();
  stop.request_stop();
}

std::optional<Finding> Stage::finding() const {
  const std::lock_guard lock(mutex_);
  return finding_;
}

std::stop_token Stage::begin_phase(Verdict verdict, bool anew) {
  const std::lock_guard lock(mutex_);
  verdict_ = verdict;
  if (anew) {
    stop_ = {};
    finding_.reset();
  }
  return stop_.get_token();
}

void Stage::keep_standing(Handle handle) {
  const std::lock_guard lock(mutex_);
  standing_.push_back(std::move(handle));
}

void Stage::keep_check(Handle handle) {
  const std::lock_guard lock(mutex_);
  checks_.push_back(std::move(handle));
}

void Stage::end_checks() {
  std::vector<Handle> ending;
  const std::lock_guard lock(mutex_);
  ending.swap(checks_);
}

void Stage::end_standing() {
  end_checks();
  std::unique_lock lock(mutex_);
  const std::stop_source stop = stop_;
  lock.unlock();
  stop.request_stop();
  // Not under the lock: they may be reporting, and a stand-in may be adding one more.
  for (lock.lock(); !standing_.empty(); lock.lock()) {
    std::vector<Handle> ending = std::exchange(standing_, {});
    lock.unlock();
    ending.clear();
  }
  lock.unlock();
  end_checks();
}

void Stage::note(Arrow arrow) {
  constexpr std::size_t longest_label = 300;
  arrow.time = right_now() - began_;
  if (arrow.label.size() > longest_label) arrow.label.resize(longest_label);
  const std::lock_guard lock(mutex_);
  // A failure is at the end, so the last ones matter most.
  if (stop_.stop_requested()) return;
  arrows_.push_back(std::move(arrow));
  for (; arrows_.size() > arrows_kept; ++arrows_left_out_) arrows_.pop_front();
}

void Stage::hand_arrows_to(Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  outcome.arrows.assign(arrows_.begin(), arrows_.end());
  outcome.arrows_left_out = arrows_left_out_;
}

Json Stage::value_of(const std::string& topic, const Entry& entry) {
  if (!entry.protobuf) return json_of(entry.value);
  const std::lock_guard lock(types_mutex_);
  auto known = types_.find(topic);
  if (known == types_.end() || !known->second.check(entry.value)) {
    const auto config =
        il::parse_topic_config(topic, world.il.get(il::topics_topic, topic).value()->value).value();
    const auto source = [this](const std::string& file) {
      const auto found = world.il.get(il::types_topic, file);
      return found ? *found : nullptr;
    };
    known =
        types_.insert_or_assign(topic, schemas_.type(config.type_file, config.type, source).value()).first;
  }
  return json_of(known->second.to_json(entry.value).value());
}

std::shared_ptr<Program> Stage::program(const std::string& name) const {
  return programs.read([&](const auto& all) { return all.contains(name) ? all.at(name) : nullptr; });
}

Lane Stage::program_or_service(const std::string& name) const {
  return {program(name) ? "program" : "service", name};
}

Player Player::child(std::string its_name, std::size_t its_peers) {
  Player other{stage, stop, std::move(its_name), variables, std::mt19937_64(random()), its_peers};
  other.variables["actor"] = other.name;
  return other;
}

Player Player::stand_in_for(std::string topic) {
  Player other = child(std::move(topic));
  other.stands_in = true;
  return other;
}

Json Player::all_variables() const {
  Json all = variables;
  stage.shared.read([&](const Json& shared) { all.update(shared); });
  return all;
}

Json Player::variable(const std::string& wanted) const {
  return stage.shared.read([&](const Json& shared) {
    const Json& scope = shared.contains(wanted) ? shared : variables;
    if (!scope.contains(wanted)) {
      throw Finding{Verdict::nogo,
                    "The variable " + quote(wanted) +
                        " has not been set here. To share one between actors, put it in the environment."};
    }
    return scope[wanted];
  });
}

Json Player::substituted(const Json& value) const {
  return substitute(value, [this](const std::string& wanted) { return variable(wanted); });
}

void Player::change(const std::vector<std::string>& names,
                    const std::function<void(const std::string&, Json&)>& change) {
  stage.shared.change([&](Json& shared) {
    for (const std::string& each : names) change(each, (shared.contains(each) ? shared : variables)[each]);
    for (const auto& [owner, listener] : stage.listeners) listener(shared);
  });
}

void Player::set(const Json& values) {
  std::vector<std::string> names;
  for (const auto& each : values.items()) names.push_back(each.key());
  if (!names.empty()) change(names, [&](const std::string& each, Json& value) { value = values[each]; });
}

void Player::capture(const Json& captures, const Json& value) {
  Json values = Json::object();
  for (const auto& each : captures.items()) {
    const Json::json_pointer pointer(text_of(each.value()));
    if (!value.contains(pointer)) {
      throw Finding{Verdict::fail, "There is nothing to capture.", "a value at " + text_of(each.value()),
                    brief(&value)};
    }
    values[each.key()] = value.at(pointer);
  }
  set(values);
}

void Player::attempt(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Ended&) {
  } catch (Finding& finding) {
    if (finding.actor.empty()) finding.actor = name;
    stage.report(std::move(finding), lane());
  } catch (const Error& error) {
    stage.report({.verdict = Verdict::nogo, .message = error.message, .actor = name}, lane());
  } catch (const std::exception& error) {
    stage.report({.verdict = Verdict::nogo, .message = error.what(), .actor = name}, lane());
  }
}

Json resolve(const Step& step, const Player& player) {
  Json parts = player.substituted(step.parts);
  const Verb& verb = *find_verb(step.verb);
  for (const auto& each : parts.items()) {
    if (std::string fault = fault_in(*verb.part(each.key()), each.value()); !fault.empty()) {
      throw Finding{Verdict::nogo, std::move(fault)};
    }
  }
  return parts;
}

Duration duration_in(const Json& parts, const char* name, Duration otherwise) {
  return parts.contains(name) ? parse_duration(as_text(parts[name])).value_or(otherwise) : otherwise;
}

std::pair<std::string, std::string> topic_and_key(const Json& path) {
  const std::string text = as_text(path);
  const std::size_t slash = text.find('/');
  // An empty variable must not turn a key into its whole topic.
  if (slash + 1 == text.size()) throw Finding{Verdict::nogo, quote(text) + " has no key after its slash."};
  return {text.substr(0, slash), slash == std::string::npos ? "" : text.substr(slash + 1)};
}

}  // namespace af::scenario
