#pragma once

#include <future>
#include <map>
#include <string>

#include "store/database.hpp"

// Blocking calls on a store that has threads.
namespace troupe::testing {

using rows = std::map<std::string, std::string, std::less<>>;

/// Returns the commit's error.
inline std::string commit_and_wait(store::store& target, store::batch changes) {
  const auto outcome = std::make_shared<std::promise<std::string>>();
  target.commit(std::move(changes), [outcome](const std::string& error) { outcome->set_value(error); });
  return outcome->get_future().get();
}

inline std::string put_and_wait(store::store& target, std::string key, std::string value) {
  store::batch changes;
  changes.put(std::move(key), std::move(value));
  return commit_and_wait(target, std::move(changes));
}

inline rows all_rows(store::store& source) {
  const auto task =
      std::make_shared<std::packaged_task<rows(const store::snapshot&)>>([](const store::snapshot& state) {
        rows found;
        state.scan("", "\xff", [&](std::string_view key, std::string_view value) {
          return found.emplace(key, value).second;
        });
        return found;
      });
  auto result = task->get_future();
  source.read([task](const store::snapshot& state) { (*task)(state); });
  return result.get();
}

}  // namespace troupe::testing
