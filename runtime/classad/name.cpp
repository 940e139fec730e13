#include "runtime/classad/name.hpp"

#include <array>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

/// Hands out numbers, and those that come back before new ones.
class number_pool {
public:
  explicit number_pool(std::uint32_t first) : next_(first) {}

  std::uint32_t take() {
    if (returned_.empty()) return next_++;
    const auto number = returned_.back();
    returned_.pop_back();
    return number;
  }
  void give_back(std::uint32_t number) { returned_.push_back(number); }

private:
  std::uint32_t next_;
  std::vector<std::uint32_t> returned_;
};

class name_table {
public:
  struct spelling {
    std::string text;
    std::uint32_t key = 0;
    std::size_t uses = 0;
  };

  /// Never destroyed, since names in other static objects may outlive any order of destruction.
  static name_table& instance() {
    static auto* const table = new name_table;
    return *table;
  }

  /// Needs no lock: a spelling never moves, and its text and key change only while no name has it.
  spelling& at(std::uint32_t id) { return (*chunks_[id / chunk_size])[id % chunk_size]; }

  std::uint32_t intern(std::string_view text) {
    const std::lock_guard lock(mutex_);
    const auto found = ids_.find(text);
    const auto id = found != ids_.end() ? found->second : add(text);
    if (id >= name::permanent_names) ++at(id).uses;
    return id;
  }

  void retain(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    ++at(id).uses;
  }

  void release(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    auto& entry = at(id);
    if (--entry.uses > 0) return;
    const auto key = keys_.find(to_lower(entry.text));
    if (--key->second.spellings == 0) {
      key_numbers_.give_back(entry.key);
      keys_.erase(key);
    }
    ids_.erase(entry.text);
    std::string().swap(entry.text);
    counted_ids_.give_back(id);
  }

private:
  struct shared_key {
    std::uint32_t number = 0;
    std::uint32_t spellings = 0;
  };

  static constexpr std::size_t chunk_size = 4096;
  static constexpr std::size_t longest_permanent = 128;
  using chunk = std::array<spelling, chunk_size>;

  /// The empty name is number 0, which is what a default name holds. Every `TARGET.x` first seeks an
  /// attribute named TARGET, so the scopes come next: a search for so low a key ends at an ad's first
  /// attribute.
  name_table() {
    for (const auto* text : {"", "MY", "TARGET"}) add(text);
  }

  std::uint32_t add(std::string_view text) {
    const bool permanent = next_permanent_id_ < name::permanent_names && text.size() <= longest_permanent;
    const auto id = permanent ? next_permanent_id_++ : counted_ids_.take();
    auto& home = chunks_.at(id / chunk_size);
    if (!home) home = std::make_unique<chunk>();
    auto& key = keys_[to_lower(text)];
    if (key.spellings++ == 0) key.number = key_numbers_.take();
    at(id) = {std::string(text), key.number, 0};
    ids_.emplace(at(id).text, id);
    return id;
  }

  std::mutex mutex_;
  std::array<std::unique_ptr<chunk>, 1U << 15> chunks_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
  std::unordered_map<std::string, shared_key> keys_;  ///< By lower-case text.
  std::uint32_t next_permanent_id_ = 0;
  number_pool counted_ids_{name::permanent_names};
  number_pool key_numbers_{0};
};

}  // namespace

name::name(std::string_view text) : spelling_(name_table::instance().intern(text)) {
  key_ = name_table::instance().at(spelling_).key;
}

const std::string& name::text() const {
  return name_table::instance().at(spelling_).text;
}

void name::retain() const {
  name_table::instance().retain(spelling_);
}

void name::release() const noexcept {
  name_table::instance().release(spelling_);
}

}  // namespace troupe::classad
