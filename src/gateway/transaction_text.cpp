#include "gateway/transaction_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::gateway {
namespace {

/// An object with only known members: a misspelt condition must not become no condition.
class Members {
 public:
  Members(std::string_view text, std::string pointer, const std::vector<std::string>& known)
      : pointer_(std::move(pointer)) {
    if (!text.starts_with('{')) throw Error{Code::invalid, "Expected an object.", pointer_};
    for (const RawMember& member : raw_members(text, known.size() + 1)) {
      if (std::ranges::count(known, member.name) == 0) {
        refuse(member.name, "Unknown field " + quote(member.name) + "." + suggestion(member.name, known));
      }
      if (!members_.emplace(member.name, member.text).second) refuse(member.name, "This field stands twice.");
    }
  }

  std::string_view raw(const std::string& name) const {
    return members_.contains(name) ? members_.at(name) : "";
  }
  Json value(const std::string& name) const {
    // None of the values that are read is an array or an object, and one could be huge.
    const std::string_view text = raw(name);
    return text.empty()                                     ? Json()
           : text.starts_with('[') || text.starts_with('{') ? Json::array()
                                                            : json_of(text);
  }

  std::string text(const std::string& name) const {
    const Json found = value(name);
    if (text_of(found).empty()) refuse(name, "Expected a string that is not empty.");
    return text_of(found);
  }

  std::vector<RawMember> array(const std::string& name) const {
    if (members_.contains(name) && !raw(name).starts_with('[')) refuse(name, "Expected an array.");
    // One too many is enough for the transaction to be refused.
    return raw_members(raw(name), limit::operations + 1);
  }

  [[noreturn]] void refuse(const std::string& name, const std::string& why) const {
    throw Error{Code::invalid, why, child_pointer(pointer_, name)};
  }

 private:
  std::string pointer_;
  std::map<std::string, std::string_view> members_;
};

Condition read_condition(const Members& members) {
  Condition condition{members.text("topic"), members.text("key")};
  const Json revision = members.value("revision");
  const Json exists = members.value("exists");
  if (revision.is_number_unsigned() && exists.is_null()) {
    condition.revision = revision;
  } else if (exists.is_boolean() && revision.is_null()) {
    condition.revision = exists == true ? Condition::present : Condition::absent;
  } else {
    members.refuse("revision", "A condition has either revision, a whole number, or exists, true or false.");
  }
  return condition;
}

Operation read_operation(const Members& members) {
  const std::string verb = members.text("op");
  if (verb != "put" && verb != "delete" && verb != "refuse") {
    members.refuse("op", "Expected put, delete or refuse.");
  }
  const bool is_put = verb == "put";
  if (is_put == members.raw("value").empty()) {
    members.refuse("value", "A put has a value, and nothing else has.");
  }
  if (is_put && !members.raw("reply").empty()) members.refuse("reply", "A put has no reply.");
  return {is_put             ? Operation::Kind::put
          : verb == "delete" ? Operation::Kind::erase
                             : Operation::Kind::refuse,
          members.text("topic"), is_put && members.raw("key").empty() ? "" : members.text("key"),
          std::string(members.raw(is_put ? "value" : "reply"))};
}

}  // namespace

Result<Transaction> parse_transaction(std::string_view text) {
  if (auto checked = check_json(text); !checked) return checked.error();
  try {
    const Members top(trim(text), "", {"conditions", "operations"});
    Transaction transaction;
    for (const RawMember& each : top.array("conditions")) {
      const std::string pointer = fmt::format("/conditions/{}", transaction.conditions.size());
      transaction.conditions.push_back(
          read_condition({each.text, pointer, {"topic", "key", "revision", "exists"}}));
    }
    for (const RawMember& each : top.array("operations")) {
      const std::string pointer = fmt::format("/operations/{}", transaction.operations.size());
      transaction.operations.push_back(
          read_operation({each.text, pointer, {"op", "topic", "key", "value", "reply"}}));
    }
    return transaction;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace af::gateway
