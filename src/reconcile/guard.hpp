#pragma once

#include <functional>
#include <set>

#include "il/draft.hpp"
#include "spec/document.hpp"

// Writing a desired state can mean root on a node. These keep a writer that is no admin from that, and from
// what belongs to others.
namespace af::reconcile {

/// Before a write to a name is so much as looked at, so that no refusal tells what is stored there.
Result<> check_reach(il::Draft& draft, spec::Kind kind, const std::string& name);

/// Before a document is replaced or deleted. Only its last form is judged, so one that came and went within
/// the transaction would leave its claims and rights behind unjudged.
Result<> check_not_yet_written(il::Draft& draft, spec::Kind kind, const std::string& name);

/// For any writer: the stack `shop` may have claimed `shop_eu_data` before the stack `shop_eu` came.
Result<> check_not_forestalled(il::Draft& draft, const spec::Document& service);

/// The ports on which the nodes of this afd are reached at present. They differ from node to node and from
/// start to start, so they are not stored. May be null.
using OwnPorts = std::function<std::set<std::int64_t>()>;

/// At the end of a transaction: what it has replaced and what it has made, by whichever action.
Result<> guard_changes(il::Draft& draft, const OwnPorts& own_ports);

}  // namespace af::reconcile
