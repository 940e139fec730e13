#pragma once

#include <atomic>
#include <cstdint>

namespace troupe::classad {

/// The base of what values, expressions and ads share. Its handle is one pointer, half a std::shared_ptr,
/// which is what lets an attribute fit in 24 bytes. It starts with one owner.
class counted {
public:
  counted() = default;
  counted(const counted&) = delete;
  counted& operator=(const counted&) = delete;
  virtual ~counted() = default;

  void retain() const { owners_.fetch_add(1, std::memory_order_relaxed); }
  void release() const noexcept;
  bool is_shared() const { return owners_.load(std::memory_order_acquire) > 1; }

private:
  mutable std::atomic<std::uint32_t> owners_{1};
};

}  // namespace troupe::classad
