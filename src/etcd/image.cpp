#include "etcd/image.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "etcd/checkpoints.hpp"
#include "storage/codec.hpp"

namespace af::etcd {
namespace {

void check_format(const Json& identity) {
  const std::int64_t format = integer_of(dig(identity, "Format"));
  if (format > layout_format) {
    throw std::runtime_error(fmt::format("it has the format {}, and this afd reads up to {}. Use a newer afd",
                                         format, layout_format));
  }
  if (format < 1) throw std::runtime_error("it holds data of some other program");
}

}  // namespace

bool Image::follows(const Position& seen) const {
  // A later epoch must be beyond all that was seen; `begin_epoch` makes one that is.
  if (seen.epoch != position.epoch) return seen.head < position.head;
  if (seen.head <= recovered.checkpoint.history_floor) return true;
  const auto kept = stamps.find(seen.head);
  return kept != stamps.end() && kept->second == seen.stamp;
}

template <class T, class Start>
T Depot::await(Start start) {
  std::optional<Result<T>> result;
  start([&](Result<T> answer) {
    result = std::move(answer);
    loop_.stop();
  });
  while (!result) loop_.run();
  return std::move(*result).value();
}

TxnResult Depot::run(const Txn& txn) {
  return await<TxnResult>([&](Done<TxnResult> done) { client_.run(txn, std::move(done)); });
}

void Depot::read_all(Span span, std::int64_t revision, std::int64_t page,
                     const std::function<void(Pair)>& take) {
  for (bool has_more = true; has_more;) {
    Pairs pairs = std::move(run({.then = {Get{span, page, revision}}, .is_bulky = true}).found[0]);
    has_more = std::ssize(pairs) == page;
    if (has_more) span.key = pairs.back().key + '\0';
    for (Pair& pair : pairs) take(std::move(pair));
  }
}

void Depot::read_checkpoint(const Manifest& manifest, std::int64_t revision, il::Checkpoint& checkpoint) {
  checkpoint = {manifest.position.head, manifest.position.head, manifest.time, manifest.history_floor};
  std::string piece;
  const auto finish_piece = [&] {
    if (!piece.empty()) checkpoint.parts.push_back(storage::decode_part(std::exchange(piece, {})));
  };
  read_all(layout_.pieces(manifest.position), revision, 32, [&](const Pair& chunk) {
    if (chunk.key.ends_with("/000000")) finish_piece();
    piece += chunk.value;
  });
  finish_piece();
  if (checkpoint.parts.size() != manifest.pieces) throw std::runtime_error("its checkpoint is incomplete");
}

void Depot::read_log(const Manifest& manifest, std::int64_t revision, Image& image) {
  image.position = manifest.position;
  read_all(layout_.records_after(manifest.history_floor), revision, 64, [&](Pair pair) {
    Record record = parse_record(std::move(pair.value));
    if (record.chunks != 0) {
      read_all(layout_.chunks(record.position), revision, 32,
               [&](const Pair& chunk) { record.batch += chunk.value; });
    }
    image.recovered.log.push_back(storage::decode_batch(record.batch));
    image.stamps[record.position.head] = record.position.stamp;
    if (record.position.head <= manifest.position.head) return;
    if (record.previous != image.position.stamp) throw std::runtime_error("its log has a gap");
    image.position = record.position;
  });
}

std::optional<Image> Depot::read() {
  const TxnResult top = run({.then = {Get{{layout_.identity()}}, Get{{layout_.head()}},
                                      Get{{layout_.manifest()}}, Get{{layout_.secrets()}}}});
  if (top.found[0].empty()) return std::nullopt;
  const Json identity = json_of(top.found[0][0].value);
  check_format(identity);
  if (top.found[1].empty() || top.found[2].empty() || top.found[3].empty()) {
    throw std::runtime_error("some of its keys are missing");
  }

  const std::string& head = top.found[1][0].value;
  Image image{.secrets_revision = top.found[3][0].revision};
  if (head.starts_with(departed)) image.taken_by = head.substr(departed.size());
  const Json secrets = json_of(top.found[3][0].value);
  for (const auto& [name, content] : secrets.items()) image.secrets[name] = text_of(content);
  const Manifest manifest = parse_manifest(top.found[2][0].value);
  read_checkpoint(manifest, top.revision, image.recovered.checkpoint);
  read_log(manifest, top.revision, image);
  if (!image.taken_by && to_text(image.position) != head) {
    throw std::runtime_error("its log has lost its last records");
  }
  image.recovered.id = text_of(dig(identity, "Id"));
  image.recovered.epoch = image.position.epoch;
  return image;
}

std::vector<Step> Depot::founding(const std::string& id, const Manifest& manifest,
                                  const Secrets& secrets) const {
  return {Put{layout_.identity(), dump({{"Format", layout_format}, {"Id", id}})},
          Put{layout_.head(), to_text(manifest.position)}, Put{layout_.manifest(), to_text(manifest)},
          Put{layout_.secrets(), dump(secrets)}};
}

bool Depot::found(const il::Identity& identity, const Secrets& secrets) {
  return run({.tests = {{layout_.head()}, {layout_.identity()}},
              .then = founding(identity.id, {{identity.epoch}}, secrets)})
      .held;
}

bool Depot::copy_in(const il::Identity& identity, il::Checkpoint checkpoint, const Secrets& secrets) {
  const TxnResult top = run({.then = {Get{{layout_.head()}}, Get{{layout_.identity()}}}});
  if (!top.found[1].empty()) check_format(json_of(top.found[1][0].value));
  const Pairs& head = top.found[0];
  if (!head.empty() && !head[0].value.starts_with(departed) && !head[0].value.starts_with(arriving)) {
    return false;
  }
  const Position position{identity.epoch, checkpoint.head, random_hex(8)};
  const Test ours{layout_.head(), Test::Is::equal, std::string(arriving) + position.stamp};
  // Only what is ours is erased: another IL's prefix may begin with this one.
  run({.tests = {head.empty() ? Test{layout_.head()} : Test{layout_.head(), Test::Is::equal, head[0].value}},
       .then = {Put{ours.key, ours.value}, Erase{{layout_.identity()}}, Erase{layout_.live()},
                Erase{layout_.chunks_until(UINT64_MAX - 1)}, Erase{layout_.pieces_before(UINT64_MAX)}},
       .is_bulky = true});
  const auto manifest = await<Manifest>([&](Done<Manifest> done) {
    write_pieces(client_, layout_, position, std::move(checkpoint), {ours}, std::move(done));
  });
  // A repeat finds its own work.
  const TxnResult last = run({{ours}, founding(identity.id, manifest, secrets), {Get{{layout_.manifest()}}}});
  return last.held || (!last.found[0].empty() && last.found[0][0].value == to_text(manifest));
}

bool Depot::begin_epoch(const Image& image, Revision above) {
  // Other nodes may have seen still more, and no revision is used twice.
  constexpr Revision margin = 100'000'000;
  const Position next{il::random_epoch(), std::max(above, image.position.head) + margin, random_hex(8)};
  const Record record{next, image.position.stamp, "-", 0, storage::encode_batch({next.head})};
  return run({.tests = {{layout_.head(), Test::Is::equal, to_text(image.position)}},
              .then = {Put{layout_.head(), to_text(next)}, Put{layout_.record(next.head), to_text(record)}}})
      .held;
}

bool Depot::mark_departed(const Image& image, const std::string& node) {
  const std::string mark = std::string(departed) + node;
  const TxnResult result = run({{{layout_.head(), Test::Is::equal, to_text(image.position)}},
                                {Put{layout_.head(), mark}},
                                {Get{{layout_.head()}}}});
  return result.held || (!result.found[0].empty() && result.found[0][0].value == mark);
}

void Depot::store(const Secrets& secrets) {
  run({.then = {Put{layout_.secrets(), dump(secrets)}}});
}

}  // namespace af::etcd
