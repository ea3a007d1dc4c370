#pragma once

#include <string>

#include "il/draft.hpp"
#include "reconcile/record.hpp"
#include "spec/document.hpp"

// The steps that the write hooks share.
namespace af::reconcile {

inline constexpr std::size_t history_length = 20;

/// Keys of `AFHistory` sort by service, then by revision.
std::string history_prefix(const std::string& name);

/// Checks the text of a document.
Result<spec::Document> read_document(spec::Kind kind, std::string_view text, const std::string& name);
/// False if a spec's text cannot have the field, given in lower case; that is far quicker than reading it.
bool may_have_field(std::string_view text, std::string_view field);
/// The declared version of a network, config or secret; empty if it is not declared.
std::string declared_version(il::Draft& draft, spec::Kind kind, const std::string& name);

/// Gives a service a new revision: its spec and controls, `Accepted`, and a line of history.
void revise(il::Draft& draft, const spec::Document& service, std::string text, Controls controls,
            std::string_view cause);
/// Ends a service: its tombstone, `Removing`, and a line of history.
void bury(il::Draft& draft, const std::string& name, std::string_view cause);

}  // namespace af::reconcile
