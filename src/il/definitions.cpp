#include "il/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

bool is_reserved(const std::string& name) {
  const std::string id = lower(name);
  return is_framework_name(name) || id == "healthz" || id == "readyz" || id == "metrics" || is_hidden(id);
}

/// The owner that a definition gets. An admin's has none, and a restore names the one that it had.
Result<std::string> next_owner(const Principal& writer, const std::string& given,
                               const std::string* present) {
  const std::string own = present != nullptr ? *present : writer.is_admin() ? "" : writer.name;
  if (given.empty() || given == own) return own;
  if (writer.role != Role::none) return given == "admin" ? "" : given;
  return Error{Code::forbidden, "Only an admin sets the owner.", "/owner"};
}

Result<> check_owner(const Principal& writer, const std::string& owner, const std::string& what) {
  if (writer.role != Role::none || writer.name == owner) return {};
  return Error{Code::forbidden, fmt::format("{} was created by {}, so {} may not change or remove it.", what,
                                            owner.empty() ? "an admin" : printable(owner), writer.name)};
}

Result<> check_topic_owner(const Principal& writer, const TopicConfig& topic) {
  const auto covers = [&](const std::string& pattern) { return matches(pattern, lower(topic.name)); };
  return std::ranges::any_of(writer.manage, covers)
             ? Result<>{}
             : check_owner(writer, topic.owner, "The topic " + topic.name);
}

FileSource files_in(Draft& draft) {
  return [&draft](const std::string& file) { return draft.get(types_topic, file); };
}

/// A topic is tied to one file, so that nobody changes its type by registering a message of the same name.
Result<std::string> file_defining(Draft& draft, const std::string& message) {
  if (draft.get(types_topic, message)) return message;
  std::vector<std::string> own;
  std::vector<std::string> others;
  for (const EntryPtr& entry : draft.list(types_topic)) {
    if (contains(entry->value, message.substr(message.rfind('.') + 1)) &&
        draft.committed().schemas().type(entry->key, message, files_in(draft))) {
      (entry->writer == draft.writer().name ? own : others).push_back(entry->key);
    }
  }
  const std::vector<std::string>& files = own.empty() ? others : own;
  if (files.size() == 1) return files[0];
  return Error{Code::invalid,
               files.empty()
                   ? quote(message) + " is neither \"json\" nor the full name of a message in internalTypes."
                   : fmt::format("{} is defined in {}. Name one as typeFile.", message, join(files)),
               "/dataType"};
}

Result<> settle_type(Draft& draft, TopicConfig& config, const TopicConfig* existing) {
  if (config.type.empty()) return {};
  if (config.type_file.empty() && existing != nullptr && existing->type == config.type) {
    config.type_file = existing->type_file;
  } else if (config.type_file.empty()) {
    auto file = file_defining(draft, config.type);
    if (!file) return file.error();
    config.type_file = std::move(*file);
  }
  const auto type = draft.type_of(config);
  if (!type) return Error{type.error().code, type.error().message, "/dataType"};
  if (config.key_field.empty() || type->can_be_key(config.key_field)) return {};
  return Error{Code::invalid,
               fmt::format("{} has no string or integer field {}.", config.type, quote(config.key_field)),
               "/keyField"};
}

Result<> define_topic(Draft& draft, TopicConfig config, const TopicConfig* existing) {
  auto owner = next_owner(draft.writer(), config.owner, existing != nullptr ? &existing->owner : nullptr);
  if (!owner) return owner.error();
  config.owner = std::move(*owner);
  if (auto settled = settle_type(draft, config, existing); !settled) return settled;
  if (existing == nullptr) {
    if (draft.topic_count() >= limit::topics) {
      return Error{Code::too_large, fmt::format("An IL may have up to {} topics.", limit::topics)};
    }
  } else {
    if (*existing == config) return {};
    if (auto owned = check_topic_owner(draft.writer(), *existing); !owned) return owned;
    const bool changes_form = existing->type.empty() != config.type.empty();
    if (existing->persistent != config.persistent || (changes_form && !draft.list(config.name).empty())) {
      return Error{
          Code::conflict,
          fmt::format("The topic {} exists with {}. To change that, remove the topic and create it again.",
                      config.name, changes_form ? "values of another dataType" : "another durability"),
          changes_form ? "/dataType" : "/durability"};
    }
  }
  draft.define_topic(config);
  return {};
}

Result<> check_values(Draft& draft, const TopicConfig& topic, const MessageType& before,
                      const MessageType& after) {
  const Breaks breaks = before.breaks_under(after);
  const auto check = [&](const Entry& entry) -> Result<> {
    auto fits = entry.revision == draft.revision() ? std::string() : before.check(entry.value, {}, breaks);
    if (fits) fits = after.check(entry.value);
    if (fits) return {};
    return Error{Code::conflict,
                 fmt::format("The change would make the key {} of {} unreadable, at {}: {}", quote(entry.key),
                             topic.name, fits.error().pointer, fits.error().message)};
  };
  for (const EntryPtr& entry : breaks.empty() ? std::vector<EntryPtr>{} : draft.list(topic.name)) {
    if (auto checked = check(*entry); !checked) return checked;
  }
  return {};
}

}  // namespace

Result<std::string> write_topic_list(Draft& draft, const Operation& operation) {
  const bool is_put = operation.kind == Operation::Kind::put;
  auto config = is_put ? parse_topic_config(operation.key, operation.value) : TopicConfig{operation.key};
  if (!config) return config.error();
  const State& state = draft.committed();
  if (state.built_in(state.id_of(config->name)) != nullptr || is_reserved(config->name)) {
    return Error{Code::forbidden, "The topic name " + quote(config->name) + " belongs to the framework."};
  }
  if (!may_write(state, draft.writer(), lower(config->name))) {
    return no_right(draft.writer(), "write", config->name);
  }
  const TopicConfig* existing = draft.topic(config->name);
  if (existing != nullptr) config->name = existing->name;
  if (is_put) {
    if (auto defined = define_topic(draft, *config, existing); !defined) return defined.error();
  } else if (existing != nullptr) {
    if (auto owned = check_topic_owner(draft.writer(), *existing); !owned) {
      return owned.error();
    }
    draft.drop_topic(config->name);
  }
  return config->name;
}

Result<std::string> write_type_list(Draft& draft, const Operation& operation) {
  const std::string& file = operation.key;
  const EntryPtr entry = draft.get(types_topic, file);
  const Json stored = entry ? json_of(entry->value) : Json();
  const std::string& present_owner = text_of(dig(stored, "owner"));
  const Result<> owned =
      entry ? check_owner(draft.writer(), present_owner, "The type file " + quote(file)) : Result<>{};
  if (operation.kind != Operation::Kind::put) {
    if (!owned) return owned.error();
    draft.erase(types_topic, file);
    return file;
  }
  if (file.empty() || file.starts_with("google/protobuf/")) {
    return Error{Code::invalid,
                 "The key is the file's name, by which others import it, and none of Protobuf's own."};
  }
  const Json written = json_of(operation.value);
  if (trim(text_of(dig(written, "proto"))).empty()) {
    return Error{Code::invalid, "Expected the text of a .proto file.", "/proto"};
  }
  for (const auto& member : written.items()) {
    if (member.key() != "proto" && member.key() != "owner" && member.key() != "keepNewer") {
      return Error{Code::invalid, "Unknown field " + quote(member.key()) + ".",
                   child_pointer("", member.key())};
    }
  }
  const auto owner =
      next_owner(draft.writer(), text_of(dig(written, "owner")), entry ? &present_owner : nullptr);
  if (!owner) return owner.error();
  Json next = {{"proto", written["proto"]}};
  if (!owner->empty()) next["owner"] = *owner;
  if (entry && (next == stored || (dig(written, "keepNewer") == true &&
                                   has_all_of(text_of(dig(stored, "proto")), text_of(written["proto"]))))) {
    return file;
  }
  if (!owned) {
    return Error{Code::forbidden, owned.error().message +
                                      " For a file of your own, begin its name with a folder of your own."};
  }
  if (draft.writer().role == Role::none && draft.writer().write.empty()) {
    return Error{Code::forbidden, draft.writer().name + " may write no topic, and so may register no type."};
  }
  const std::vector<EntryPtr> files = entry ? std::vector<EntryPtr>{} : draft.list(types_topic);
  const auto is_own = [&](const EntryPtr& each) { return each->writer == draft.writer().name; };
  if (files.size() >= limit::types ||
      (draft.writer().role == Role::none &&
       static_cast<std::size_t>(std::ranges::count_if(files, is_own)) >= limit::types / 5)) {
    return Error{Code::too_large,
                 fmt::format("An IL may have up to {} type files, and up to {} of one token's.", limit::types,
                             limit::types / 5)};
  }
  draft.put(types_topic, file, dump(next));
  return file;
}

Result<> check_types(Draft& draft) {
  Schemas& schemas = draft.committed().schemas();
  std::vector<EntryPtr> topics;
  bool has_new_files = false;
  for (const Event& event : draft.events()) {
    if (event.topic == topics_topic && event.kind == Event::Kind::put) topics.push_back(event.entry);
    if (event.topic != types_topic) continue;
    has_new_files = true;
    if (!draft.get(types_topic, event.entry->key)) continue;
    if (const auto schema = schemas.compiled(event.entry->key, files_in(draft)); !schema) {
      return Error{schema.error().code, schema.error().message, "", event.entry->key};
    }
  }
  if (has_new_files) topics = draft.list(topics_topic);
  Schemas earlier;
  for (const EntryPtr& entry : topics) {
    const TopicConfig* topic = draft.topic(entry->key);
    if (topic == nullptr || topic->type.empty()) continue;
    const auto after = draft.type_of(*topic);
    if (!after || (!topic->key_field.empty() && !after->can_be_key(topic->key_field))) {
      return Error{Code::conflict, fmt::format("The topic {} needs its type. {}", topic->name,
                                               after ? "The key field would go." : after.error().message)};
    }
    const EntryPtr listed = draft.before(topics_topic, entry->key);
    const TopicConfig was = listed ? *parse_topic_config(listed->key, listed->value) : *topic;
    const FileSource as_before = [&](const std::string& file) { return draft.before(types_topic, file); };
    if (was.type.empty() || (was == *topic && schemas.is_compiled_from(was.type_file, as_before))) continue;
    const auto before = earlier.type(was.type_file, was.type, as_before);
    if (auto checked = before ? check_values(draft, *topic, *before, *after) : Result<>{}; !checked) {
      return checked;
    }
  }
  return {};
}

}  // namespace af::il
