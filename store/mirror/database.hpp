#pragma once

#include <functional>
#include <memory>
#include <string>

#include "store/mirror/page.hpp"
#include "store/postgres.hpp"

namespace troupe::store {

/// One server's part of the mirror's database. No call blocks, and each waits for the answer to the last.
/// Answers may come on another thread. `fault` is empty on success; after one, `open` comes next.
class mirror_database {
public:
  virtual ~mirror_database() = default;

  virtual void open(std::function<void(std::string fault, mirror_state state)> done) = 0;

  /// The page and its position land together or not at all. After a fault, only `open` can tell which.
  virtual void write(std::shared_ptr<const mirror_page> page,
                     std::function<void(std::string fault)> done) = 0;
};

/// Works on a thread of its own, at a low priority. Destroying it waits for no database.
std::unique_ptr<mirror_database> make_postgres_mirror(postgres_url url, std::string server);

}  // namespace troupe::store
