#pragma once

#include <string>

namespace af::test {

/// Of a real etcd, which is started on first use and ends with this program. Tests keep apart by prefixes.
const std::string& etcd_url();

}  // namespace af::test
