#pragma once

#include <string>

#include "runtime/system/file.hpp"

namespace troupe::testing {

/// A network namespace without a name, which ends with its last process. It needs root.
class network_space {
public:
  network_space();

  /// While it lasts, the calling thread is inside, and so is each process that it starts.
  class visit {
  public:
    explicit visit(const network_space& space);
    visit(const visit&) = delete;
    ~visit();

  private:
    descriptor home_;
  };

  /// Runs shell lines inside, and returns their output. Throws if one fails.
  std::string run(const std::string& script) const;
  /// For `ip link ... netns`.
  std::string path() const;

private:
  descriptor handle_;
};

/// Namespaces with no way out. The core has the public addresses 10.99.0.1 to 10.99.0.3. Each site has
/// 192.168.2.3 and 192.168.2.4, behind NAT and a firewall that lets no connection in.
struct internet {
  internet();

  /// What the sites have sent to the core.
  std::uint64_t bytes_into_core() const;

  network_space core;
  network_space campus;
  network_space lab;
};

}  // namespace troupe::testing
