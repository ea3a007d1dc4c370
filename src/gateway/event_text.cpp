#include "gateway/event_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

constexpr std::size_t largest_kept = 4 << 10;

void write_event(const Event& event, std::string_view value, const EventText::Form& form, std::string& out) {
  const Entry& entry = *event.entry;
  const bool is_put = event.kind == Event::Kind::put;
  if (form.ends) out += "id: " + to_text(*form.ends) + "\n";
  out += is_put                            ? "event: put\ndata: "
         : event.kind == Event::Kind::drop ? "event: drop\ndata: "
                                           : "event: delete\ndata: ";
  const auto start = std::ssize(out);
  out += '{';
  if (form.names_topic) out += "\"topic\":" + json_string(event.topic) + ",";
  out += "\"key\":" + json_string(entry.key) + ",";
  if (!value.empty()) out.append(is_put ? "\"value\":" : "\"reply\":").append(value).append(",");
  if (event.kind == Event::Kind::refuse) out += "\"refused\":true,";
  out += fmt::format(R"("revision":{},"time":"{}","writer":{}{}}})", entry.revision, format_time(entry.time),
                     json_string(entry.writer), form.ends ? ",\"end\":true" : "");
  // In JSON a line break can only be white space, and here it would end the event.
  std::replace_if(
      out.begin() + start, out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  out += "\n\n";
}

}  // namespace

void EventText::keep_up_with(const il::Store& store) {
  if (std::exchange(as_of_, store.cursor()) == store.cursor() || typed_topic_.empty()) return;
  typed_topic_.clear();
  for (Spelt& each : recent_) {
    if (each.entry && each.entry->protobuf) each.entry = nullptr;
  }
}

bool EventText::spell(const il::Store& store, const Event& event, const Form& form, std::string& out) {
  const Entry& entry = *event.entry;
  if (entry.protobuf && typed_topic_ != event.topic) {
    type_ = store.state().type_of(typed_topic_ = event.topic);
  }
  if (entry.protobuf && !(type_ && type_->check(entry.value))) return false;
  std::string room;
  const auto value = json_of_value(entry, type_, room);
  if (value) write_event(event, *value, form, out);
  return static_cast<bool>(value);
}

bool EventText::write(const il::Store& store, const Event& event, const Form& form, std::string& out) {
  keep_up_with(store);
  // An entry belongs to one event, so it names that.
  Spelt& kept = recent_[(2 * event.entry->revision + (form.names_topic ? 1 : 0)) % recent_.size()];
  if (kept.entry == event.entry && kept.form == form) {
    out += kept.text;
    return true;
  }
  const std::size_t start = out.size();
  if (!spell(store, event, form, out)) return false;
  if (form.ends && out.size() - start + event.entry->value.size() <= largest_kept) {
    kept = {event.entry, form, out.substr(start)};
  }
  return true;
}

}  // namespace af::gateway
