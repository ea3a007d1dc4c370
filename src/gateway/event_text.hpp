#pragma once

#include <array>
#include <optional>
#include <string>

#include "il/store.hpp"

namespace af::gateway {

/// Spells events as server-sent ones. Many streams send the same change, so the latest are spelt once.
class EventText {
 public:
  struct Form {
    /// Set for the last event of a transaction.
    std::optional<Cursor> ends;
    bool names_topic = false;
    bool operator==(const Form&) const = default;
  };

  /// Appends nothing and returns false if the topic's type no longer fits the value.
  bool write(const il::Store& store, const Event& event, const Form& form, std::string& out);

 private:
  struct Spelt {
    EntryPtr entry;
    Form form;
    std::string text;
  };

  /// Forgets what depends on types, once one may have changed.
  void keep_up_with(const il::Store& store);
  bool spell(const il::Store& store, const Event& event, const Form& form, std::string& out);

  /// Small events, at a place that follows from their revision.
  std::array<Spelt, 256> recent_;
  Cursor as_of_;
  std::string typed_topic_;
  std::optional<il::MessageType> type_;
};

}  // namespace af::gateway
