#include "runtime/classad/counted.hpp"

namespace troupe::classad {

void counted::release() const noexcept {
  if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

}  // namespace troupe::classad
