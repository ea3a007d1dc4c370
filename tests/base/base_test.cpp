#include <catch2/catch.hpp>
#include <random>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace af {

using namespace std::chrono_literals;

TEST_CASE("durations") {
  CHECK(parse_duration("1m30s") == 90s);
  CHECK(parse_duration("1.5h") == 90min);
  CHECK(parse_duration("100ms") == 100ms);
  CHECK(parse_duration("0") == 0s);
  for (const char* bad : {"", "10", "s", "-1s", "1d", "1e3s", "9999999999h"}) {
    CHECK_FALSE(parse_duration(bad));
  }
  for (const char* text : {"0s", "250ms", "1.5s", "10m", "1h1m1s"}) {
    CHECK(format_duration(*parse_duration(text)) == text);
  }
}

TEST_CASE("sizes") {
  CHECK(parse_size("512M") == 512 << 20);
  CHECK(parse_size("1.5 GiB") == 3 << 29);
  CHECK(parse_size("100") == 100);
  for (const char* bad : {"", "M", "1X", "1Mbit", "99999P"}) CHECK_FALSE(parse_size(bad));
}

TEST_CASE("times") {
  CHECK(parse_timestamp("1970-01-01T01:00:01.000000005+01:00") == 1s + 5ns);
  CHECK(format_time(parse_time("2027-01-02T15:46:22.658784417Z")) == "2027-01-02T15:46:22.658Z");
  for (const char* bad : {"0001-01-01T00:00:00Z", "2027-01-02T15:46:22", "2027-01-02T15:46:22Zx"}) {
    CHECK_FALSE(parse_timestamp(bad));
  }
}

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("a\x1b[2J\r\n\xc2\x9b\xff\tü") == "a\\x1b[2J\\x0d\\x0a\\xc2\\x9b\\xff\tü");
}

TEST_CASE("URLs and base64 carry every byte") {
  std::string bytes;
  for (int i = 0; i < 256; ++i) {
    CHECK(base64_decode(base64_encode(bytes)) == bytes);
    bytes += static_cast<char>(i);
  }
  CHECK(url_decode(url_encode(bytes)) == bytes);
  for (const char* bad : {"%", "%4", "%-1", "%zz"}) CHECK_FALSE(url_decode(bad));
  for (const char* bad : {"abc", "a=bc", "====", "ab c"}) CHECK_FALSE(base64_decode(bad));
}

TEST_CASE("a fingerprint is the same in every release") {
  CHECK(fingerprint("abc") == "ba7816bf8f01cfea");
}

TEST_CASE("malformed JSON is located, and not repeated") {
  const std::string message = check_json("{\n  \"password\": \"hunter2\n}").error().message;
  CHECK_THAT(message, Catch::Contains("line 2") && !Catch::Contains("hunter2"));
  CHECK_THAT(parse_json(R"({"a": {"b": 1, "b": 2}})").error().message, Catch::Contains("\"b\" stands twice"));
  CHECK(check_json(std::string(max_nesting, '[') + std::string(max_nesting, ']')));
  CHECK_FALSE(check_json(std::string(max_nesting + 1, '[') + std::string(max_nesting + 1, ']')));
}

TEST_CASE("the quick parser and the exact one agree on damaged JSON") {
  const std::vector<std::string> pieces = {"{",
                                           "}",
                                           "[",
                                           "]",
                                           ",",
                                           ":",
                                           "\"k\"",
                                           "\"",
                                           "\\",
                                           "1",
                                           "0",
                                           "-",
                                           ".",
                                           "e",
                                           "1e999",
                                           " ",
                                           "\n",
                                           "true",
                                           "null",
                                           "18446744073709551616",
                                           "\"\\udc00\"",
                                           "\"\\ud800\"",
                                           "\"\\ud83d\\ude00\"",
                                           "\"\\u0000\"",
                                           "\"\xff\"",
                                           "\"\xed\xa0\x80\"",
                                           "\"\t\"",
                                           "\f"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 100'000; ++i) {
    std::string text;
    for (unsigned n = 1 + random() % 5; n > 0; --n) text += pieces[random() % pieces.size()];
    if (i % 2 == 0) text.insert(0, "[").append("]");
    const Json exact = Json::parse(text, nullptr, false);
    if (static_cast<bool>(check_json(text)) == exact.is_discarded()) FAIL(text);
    if (!exact.is_discarded() && json_of(text) != exact) FAIL(text);
    accepted += exact.is_discarded() ? 0 : 1;
  }
  CHECK(accepted > 1000);
}

TEST_CASE("members are cut out as they were written") {
  const std::vector<RawMember> members = raw_members(R"( {"a\"" : 1.10 , "b": {"c": ["],\\", {}]}} )");
  REQUIRE(members.size() == 2);
  CHECK(std::pair(members[0].name, members[0].text) ==
        std::pair<std::string, std::string_view>("a\"", "1.10"));
  CHECK(members[1].text == R"({"c": ["],\\", {}]})");
  CHECK(raw_members("[ ]").empty());
  CHECK(raw_members("\"[1]\"").empty());
}

}  // namespace af
