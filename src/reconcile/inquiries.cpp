#include "reconcile/inquiries.hpp"

#include "base/text.hpp"
#include "spec/image.hpp"

namespace af::reconcile {
namespace {

constexpr std::uint64_t lines_quoted = 10;
constexpr std::size_t longest_quoted_line = 500;

}  // namespace

void check_image(swarm::Engine& engine, const CheckImage& check, std::function<void(std::string)> done) {
  engine.has_image(check.image, [&engine, check,
                                 done = std::move(done)](const Result<bool, swarm::Fault>& present) {
    if (!present || *present) return done({});
    if (spec::parse_image(check.image)->is_id) {
      return done(check.only_here ? "the node does not have it" : "");
    }
    engine.resolve_digest(check.image, std::chrono::seconds(10),
                          [check, done](const Result<std::string, swarm::Fault>& digest) {
                            if (digest) return done({});
                            // A registry that cannot be reached says nothing about what other nodes have.
                            const swarm::Fault::Kind kind = digest.error().kind;
                            const bool is_certain = kind == swarm::Fault::Kind::not_found ||
                                                    (check.only_here && kind == swarm::Fault::Kind::refused);
                            done(is_certain ? digest.error().message : "");
                          });
  });
}

Handle read_last_lines(Loop& loop, swarm::Engine& engine, const swarm::Task& task,
                       std::function<void(std::vector<std::string>)> done) {
  struct Reading {
    std::vector<std::string> lines;
    Handle stream;
    Handle timer;
  };
  auto reading = std::make_shared<Reading>();
  const auto finish = [&state = *reading, done = std::move(done)] {
    state.stream = state.timer = nullptr;
    done(std::move(state.lines));
  };
  const auto keep = [&lines = reading->lines](const std::vector<swarm::LogLine>& more) {
    for (const swarm::LogLine& line : more) {
      lines.push_back(printable(std::string_view(line.text).substr(0, longest_quoted_line)));
    }
  };
  reading->timer = loop.after(std::chrono::seconds(2), finish);
  reading->stream = engine.read_log(task, {.tail = lines_quoted}, keep, [finish](const auto&) { finish(); });
  return reading;
}

}  // namespace af::reconcile
