#pragma once

#include <memory>

#include "operations/operations.hpp"

namespace af::operations {

/// A client that, before a spec is committed, asks the registry what its tag stands for and adds that
/// digest to the transaction. A registry that does not answer in time changes nothing. It must not
/// outlive the context.
std::unique_ptr<Client> pinning_images(std::unique_ptr<Client> client, const Context& context);

}  // namespace af::operations
