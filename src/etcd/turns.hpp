#pragma once

#include <algorithm>
#include <deque>
#include <string>

#include "base/loop.hpp"

namespace af::etcd {

/// The nodes that have lost a race for the head, in order. The winner is always first to try again, so it
/// would win for ever if it did not let them pass. This is courtesy: no guarantee rests on it.
class Turns {
 public:
  /// The node gets `patience` to append, from when it is first in line.
  void ask(const std::string& node, Duration patience, Instant now) {
    expire(now);
    if (line_.empty() || line_.front().node == node) first_since_ = now;
    const auto place = std::ranges::find(line_, node, &Place::node);
    place == line_.end() ? line_.push_back({node, patience}) : void(place->patience = patience);
  }

  void served(const std::string& node, Instant now) {
    expire(now);
    if (!line_.empty() && line_.front().node == node) first_since_ = now;
    std::erase_if(line_, [&](const Place& place) { return place.node == node; });
  }

  /// How long the node should wait before it asks again; 0 if it may append.
  Duration wait_of(const std::string& node, Instant now) {
    expire(now);
    return line_.empty() || line_.front().node == node ? Duration{}
                                                       : first_since_ + line_.front().patience - now;
  }

 private:
  struct Place {
    std::string node;
    Duration patience;
  };

  void expire(Instant now) {
    for (; !line_.empty() && first_since_ + line_.front().patience <= now; line_.pop_front()) {
      first_since_ += line_.front().patience;
    }
  }

  std::deque<Place> line_;
  Instant first_since_;
};

}  // namespace af::etcd
