#include "spec/field.hpp"

#include "base/text.hpp"

namespace af::spec {

const Field* Field::member(std::string_view written) const {
  for (const Field& candidate : members) {
    if (equal_ignoring_case(candidate.name, written)) return &candidate;
  }
  return nullptr;
}

Field Field::about(std::string text) && {
  help = std::move(text);
  return std::move(*this);
}

Field Field::between(std::int64_t low, std::int64_t high) && {
  least = low;
  most = high;
  return std::move(*this);
}

Field Field::implying(Json value) && {
  implied = std::move(value);
  return std::move(*this);
}

Field Field::keeping_zero() && {
  keeps_zero = true;
  return std::move(*this);
}

Field Field::needed() && {
  required = true;
  return std::move(*this);
}

Field Field::sorted() && {
  unordered = true;
  return std::move(*this);
}

Field Field::or_just(std::string member_name) && {
  shorthand = std::move(member_name);
  return std::move(*this);
}

Field Field::since(int api) && {
  since_api = api;
  return std::move(*this);
}

Field Field::checked(Rule check) && {
  rule = check;
  return std::move(*this);
}

Field Field::spelt(Spelling respell) && {
  spelling = respell;
  return std::move(*this);
}

namespace fields {

Field text(std::string name) {
  return {std::move(name), Field::Kind::text};
}

Field boolean(std::string name) {
  return {std::move(name), Field::Kind::boolean};
}

Field integer(std::string name) {
  return {std::move(name), Field::Kind::integer};
}

Field number(std::string name) {
  return {std::move(name), Field::Kind::number};
}

Field duration(std::string name) {
  return {std::move(name), Field::Kind::duration};
}

Field size(std::string name) {
  return {std::move(name), Field::Kind::size};
}

Field map(std::string name) {
  return {std::move(name), Field::Kind::map};
}

Field environment(std::string name) {
  return {std::move(name), Field::Kind::environment};
}

Field ignored(std::string name) {
  return {std::move(name), Field::Kind::ignored};
}

Field choice(std::string name, std::vector<std::string> choices) {
  return {.name = std::move(name), .kind = Field::Kind::choice, .choices = std::move(choices)};
}

Field object(std::string name, std::vector<Field> members) {
  return {.name = std::move(name), .kind = Field::Kind::object, .members = std::move(members)};
}

Field list(std::string name, Field element) {
  return {.name = std::move(name), .kind = Field::Kind::list, .members = {std::move(element)}};
}

Field texts(std::string name) {
  return list(std::move(name), text());
}

}  // namespace fields
}  // namespace af::spec
