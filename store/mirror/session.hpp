#pragma once

#include "store/mirror/page.hpp"
#include "store/postgres.hpp"

namespace troupe::store {

/// The one connection that may write a server's rows. Calls block and throw as those of `postgres` do.
class mirror_session {
public:
  /// Installs the schema. Throws if another session writes for `server`.
  mirror_session(postgres connection, std::string server);

  mirror_state state();

  /// One transaction.
  void write(const mirror_page& page);

private:
  void write_jobs(const mirror_page& page);
  void write_runs(const mirror_page& page);
  void write_position(const mirror_page& page);

  postgres database_;
  std::string server_;
};

}  // namespace troupe::store
