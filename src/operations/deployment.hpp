#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operations/report.hpp"
#include "reconcile/catalog.hpp"

namespace af::operations {

/// What one request to `/_/apply` or `/_/plan` asks for.
struct Deployment {
  struct Item {
    spec::Kind kind = spec::Kind::service;
    std::string name;
    std::string stack;
    /// What its topic is to hold. For a secret that is set once its value is in the swarm.
    std::string text;
    /// A secret's normal form, with its value.
    Json secret;
    /// Where it stood in the request.
    std::string pointer;
  };
  std::vector<Item> items;
  std::string stack;
  bool prune = false;
};

/// `body` is one document or an array of them. Only secrets are checked here: hooks check the rest.
Result<Deployment> read_deployment(std::string_view body, const std::string& stack, bool prune);

/// The transaction, whose operations are the items in order and then what is pruned; and for each
/// operation its change, as far as that is known beforehand.
struct Prepared {
  Transaction transaction;
  std::vector<Change> changes;
};
Result<Prepared> prepare(const Deployment& deployment, const reconcile::Catalog& catalog);

/// Makes an error of the transaction point into the request.
Error located(Error error, const Deployment& deployment);

}  // namespace af::operations
