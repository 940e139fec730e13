#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "runtime/classad/internal/json_marks.hpp"
#include "runtime/classad/internal/parser.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

/// The levels that a request or reply may put around an ad's attributes.
constexpr std::size_t envelope_levels = 8;

/// Builds values from nlohmann's SAX events, without a JSON tree in between.
class value_builder {
public:
  bool null() { return add(value()); }
  bool boolean(bool truth) { return add(truth); }
  bool number_integer(std::int64_t number) { return add(number); }
  bool number_float(double number, const std::string& /*text*/) { return add(number); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool number_unsigned(std::uint64_t number) {
    if (number > std::numeric_limits<std::int64_t>::max()) return add(static_cast<double>(number));
    return add(number);
  }

  bool string(std::string_view text) {
    if (!is_json_expr(text)) return add(text);
    text.remove_prefix(json_expr_opener.size());
    text.remove_suffix(json_expr_closer.size());
    try {
      expr tree = parse_exact(text);
      check_nesting(tree);
      return add(std::move(tree));
    } catch (const syntax_error& fault) {
      throw input_error(fmt::format("{} of '{}'", fault.what(), one_line(text.substr(0, 200))));
    }
  }

  bool key(const std::string& text) {
    open_.back().key = text;
    return true;
  }

  bool start_object(std::size_t /*size*/) { return start(); }
  bool start_array(std::size_t /*size*/) { return start(); }

  bool end_object() {
    const auto first = pending_.begin() + open_.back().first;
    ad object(
        std::vector<attribute>(std::make_move_iterator(first), std::make_move_iterator(pending_.end())));
    return finish(value(std::move(object)));
  }

  bool end_array() {
    std::vector<expr> items;
    items.reserve(pending_.size() - static_cast<std::size_t>(open_.back().first));
    for (auto each = pending_.begin() + open_.back().first; each != pending_.end(); ++each) {
      items.push_back(std::move(each->expr));
    }
    return finish(value(std::move(items)));
  }

  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                          const std::exception& fault) {
    // What follows the cause is the offending text, which may be huge or not UTF-8.
    std::string_view message = fault.what();
    message = message.substr(0, message.find("; last read"));
    throw input_error(fmt::format("invalid JSON: {}", message.substr(message.find(' ') + 1, 200)));
  }

  value result() const {
    const value* literal = pending_.front().expr.literal();
    if (literal == nullptr) throw input_error("a JSON document must be a value, not an expression");
    return *literal;
  }

private:
  struct container {
    std::ptrdiff_t first;
    name key;
  };

  bool add(expr content) {
    pending_.push_back({open_.empty() ? name() : std::move(open_.back().key), std::move(content)});
    return true;
  }

  bool start() {
    if (open_.size() >= max_nesting + envelope_levels) {
      throw input_error(fmt::format("the JSON is nested more than {} levels deep", max_nesting));
    }
    open_.push_back({std::ssize(pending_), {}});
    return true;
  }

  bool finish(value whole) {
    pending_.erase(pending_.begin() + open_.back().first, pending_.end());
    open_.pop_back();
    if (internals::height(whole) > max_nesting + static_cast<int>(envelope_levels)) check_nesting(whole);
    return add(std::move(whole));
  }

  std::vector<container> open_;
  /// The members of all open containers, innermost last.
  std::vector<attribute> pending_;
};

/// An ad that is taken out of its envelope must fit into any other.
const ad& checked_ad(const expr* found, const name& key, std::string_view wanted) {
  const ad* object = found != nullptr && found->literal() != nullptr ? found->literal()->as_ad() : nullptr;
  if (object == nullptr) throw input_error(fmt::format("\"{}\" must be {}", key.text(), wanted));
  for (const auto& each : *object) check_nesting(each.expr);
  return *object;
}

}  // namespace

value parse_json(std::string_view text) {
  value_builder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.result();
}

ad parse_json_ad(std::string_view text) {
  const value document = parse_json(text);
  if (document.as_ad() == nullptr) throw input_error("expected a JSON object");
  return *document.as_ad();
}

ad nested_ad(const ad& document, const name& key) {
  return checked_ad(document.find(key), key, "an object");
}

std::vector<ad> nested_ads(const ad& document, const name& key) {
  const expr* found = document.find(key);
  const auto* items = found != nullptr && found->literal() != nullptr ? found->literal()->as_list() : nullptr;
  if (items == nullptr) throw input_error(fmt::format("\"{}\" must be an array of objects", key.text()));
  std::vector<ad> ads;
  ads.reserve(items->size());
  for (const auto& item : *items) ads.push_back(checked_ad(&item, key, "an array of objects"));
  return ads;
}

}  // namespace troupe::classad
