#include "afd/memory.hpp"

// tcmalloc's. A build for a sanitizer has another allocator.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void MallocExtension_ReleaseFreeMemory();

namespace af::afd {

void MemoryTrimmer::tick() {
  const bool has_paused = std::exchange(seen_, store_.cursor().revision) == store_.cursor().revision;
  if (has_paused && MallocExtension_ReleaseFreeMemory != nullptr) MallocExtension_ReleaseFreeMemory();
  timer_ = loop_.after(std::chrono::seconds(1), [this] { tick(); });
}

}  // namespace af::afd
