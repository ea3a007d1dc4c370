#pragma once

#include "il/state.hpp"
#include "spec/document.hpp"

// What a token that is held to some deployments sees of the reconciler's topics: each is a `BuiltIn::shows`.
namespace af::reconcile {

/// For a topic whose keys begin with a name of this kind.
bool shows_key(spec::Kind kind, const il::State& state, const il::Principal& principal,
               const std::string& key, const Entry* entry);
bool shows_event(const il::State& state, const il::Principal& principal, const std::string& key,
                 const Entry* line);
/// A result has the last lines of logs, so the token sees only its services' and its own.
bool shows_test_result(const il::State& state, const il::Principal& principal, const std::string& key,
                       const Entry* result);

}  // namespace af::reconcile
