#include "il/schema.hpp"

#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

namespace pb = google::protobuf;

constexpr std::size_t largest_proto = 256 << 10;
constexpr std::size_t most_files = 64;
constexpr int deepest_proto = 30;

/// Keeps the first fault.
struct FirstFault final : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  std::string text;

  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}, column {}: {}", line + 1, column + 1, message);
  }
  void AddError(const std::string&, const std::string& element, const pb::Message*, ErrorLocation,
                const std::string& message) override {
    if (text.empty()) text = element + ": " + message;
  }
};

/// Protobuf's parser recurses without a limit.
bool is_too_deep(std::string_view text) {
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstFault ignored;
  pb::io::Tokenizer tokens(&input, &ignored);
  for (int depth = 0; tokens.Next();) {
    const std::string& token = tokens.current().text;
    if (token == "}" || token == ">") depth = std::max(depth - 1, 0);
    if ((token == "{" || token == "<") && ++depth > deepest_proto) return true;
  }
  return false;
}

Result<pb::FileDescriptorProto, std::string> parse_proto(std::string_view text) {
  text = without_bom(text);
  if (text.size() > largest_proto) return fmt::format("it has more than {} bytes.", largest_proto);
  if (is_too_deep(text)) return fmt::format("it is nested more than {} deep.", deepest_proto);
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstFault fault;
  pb::io::Tokenizer tokens(&input, &fault);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&fault);
  pb::FileDescriptorProto file;
  const pb::LogSilencer about_a_missing_syntax_line;
  if (!parser.Parse(&tokens, &file) || !fault.text.empty()) return fault.text;
  file.clear_source_code_info();
  return file;
}

Error fault_in(const std::string& file, const std::string& why) {
  return {Code::invalid, fmt::format("The type file {} does not compile: {}", quote(file), printable(why))};
}

/// `begun` has the files that are compiled or on the way to it; Protobuf reports a circle by itself.
Result<> add_file(Schema& schema, const std::string& name, const FileSource& source,
                  std::set<std::string>& begun) {
  if (!begun.insert(name).second) return {};
  if (begun.size() > most_files) {
    return Error{Code::too_large, fmt::format("A type may come from up to {} files.", most_files)};
  }
  pb::FileDescriptorProto file;
  const pb::FileDescriptor* own =
      name.starts_with(protobufs_own) ? pb::DescriptorPool::generated_pool()->FindFileByName(name) : nullptr;
  if (own != nullptr) {
    own->CopyTo(&file);
  } else if (const EntryPtr entry = source(name)) {
    schema.sources.push_back(entry);
    auto parsed = parse_proto(text_of(dig(json_of(entry->value), "proto")));
    if (!parsed) return fault_in(name, parsed.error());
    file = std::move(*parsed);
    file.set_name(name);
  } else {
    return Error{Code::invalid,
                 "The type file " + quote(name) + " is needed, but is no key of internalTypes."};
  }
  for (const std::string& import : file.dependency()) {
    if (auto added = add_file(schema, import, source, begun); !added) return added;
  }
  FirstFault fault;
  schema.file = schema.pool.BuildFileCollectingErrors(file, &fault);
  if (schema.file == nullptr) return fault_in(name, fault.text);
  return {};
}

std::string shape_of(const pb::EnumValueDescriptorProto&) {
  return {};
}

/// A type's name may be written in full or not.
std::string shape_of(const pb::FieldDescriptorProto& field) {
  const std::string& named = field.type_name();
  return (named.empty() ? pb::FieldDescriptorProto::Type_Name(field.type())
                        : named.substr(named.rfind('.') + 1)) +
         (field.label() == pb::FieldDescriptorProto::LABEL_REPEATED ? "[]" : "");
}

template <class Enums>
void add_names(const std::string& scope, const Enums& enums,
               const pb::RepeatedPtrField<pb::DescriptorProto>& messages, std::set<std::string>& names) {
  const auto add_members = [&](const auto& owner, const auto& members) {
    names.insert(scope + "." + owner.name());
    for (const auto& member : members) {
      names.insert(fmt::format("{}.{}.{}={} {}", scope, owner.name(), member.name(), member.number(),
                               shape_of(member)));
    }
  };
  for (const auto& each : enums) add_members(each, each.value());
  for (const pb::DescriptorProto& each : messages) {
    add_members(each, each.field());
    add_names(scope + "." + each.name(), each.enum_type(), each.nested_type(), names);
  }
}

}  // namespace

bool Schemas::is_compiled_from(const std::string& file, const FileSource& source) const {
  const auto cached = cache_.find(file);
  const auto is_current = [&](const EntryPtr& entry) { return source(entry->key) == entry; };
  return cached != cache_.end() && std::ranges::all_of(cached->second->sources, is_current);
}

Result<SchemaPtr> Schemas::compiled(const std::string& file, const FileSource& source) {
  if (is_compiled_from(file, source)) return cache_.at(file);
  const auto schema = std::make_shared<Schema>();
  std::set<std::string> begun;
  if (auto added = add_file(*schema, file, source, begun); !added) return added.error();
  schema->resolver.reset(pb::util::NewTypeResolverForDescriptorPool(type_url_prefix, &schema->pool));
  // Files that were removed, or never committed, would pile up.
  if (cache_.size() > 2 * limit::types) cache_.clear();
  return cache_[file] = schema;
}

Result<MessageType> Schemas::type(const std::string& file, const std::string& name,
                                  const FileSource& source) {
  auto schema = compiled(file, source);
  return schema ? MessageType::find(std::move(*schema), name) : schema.error();
}

std::vector<std::string> imports_of(const std::string& text) {
  const auto file = parse_proto(text);
  if (!file) return {};
  return {file->dependency().begin(), file->dependency().end()};
}

bool has_all_of(const std::string& stored, const std::string& given) {
  std::array<std::set<std::string>, 2> names;
  for (const bool is_given : {false, true}) {
    const auto file = parse_proto(is_given ? given : stored);
    if (!file) return false;
    add_names(file->package(), file->enum_type(), file->message_type(), names.at(is_given ? 1 : 0));
  }
  return std::ranges::includes(names[0], names[1]);
}

}  // namespace af::il
