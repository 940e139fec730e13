#pragma once

#include <boost/test/unit_test.hpp>
#include <map>
#include <string>
#include <vector>

#include "runtime/config/statements.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::testing {

/// Passes if `action` throws an input_error that holds `expected`.
template <class Action>
boost::test_tools::predicate_result refuses(Action action, std::string_view expected) {
  std::string message = "(no error)";
  try {
    action();
  } catch (const input_error& error) {
    message = error.what();
  }
  boost::test_tools::predicate_result result(message.find(expected) != std::string::npos);
  result.message() << "got: " << message;
  return result;
}

/// Macros in a map, with the names that were asked for.
struct macro_table : config::macro_source {
  std::map<std::string, std::string, iless> values;
  std::vector<std::string> asked;

  std::optional<std::string_view> find(std::string_view name) override {
    asked.emplace_back(name);
    const auto found = values.find(name);
    return found == values.end() ? std::nullopt : std::optional<std::string_view>(found->second);
  }

  /// Stores the assignments of `text` and returns its other statements.
  std::vector<config::statement> read(std::string text, config::dialect language = {},
                                      config::surroundings& outside = config::local_surroundings()) {
    std::vector<config::statement> others;
    config::statement_reader reader(std::move(text), "test.conf", *this, outside, std::move(language));
    while (auto next = reader.next()) {
      if (next->type == config::statement::kind::assignment) {
        values[next->name] = next->value;
      } else {
        others.push_back(*next);
      }
    }
    return others;
  }

  std::string expand(std::string_view text) {
    return config::expand(text, *this, config::local_surroundings());
  }
};

/// Sets or unsets an environment variable until this object dies.
class scoped_variable {
public:
  scoped_variable(const char* name, const std::optional<std::string>& value)
      : name_(name), before_(config::local_surroundings().variable(name)) {
    set(value);
  }
  scoped_variable(const scoped_variable&) = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;
  ~scoped_variable() { set(before_); }

private:
  void set(const std::optional<std::string>& value) {
    value ? ::setenv(name_, value->c_str(), 1) : ::unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> before_;
};

inline std::string repeated(std::string_view text, int count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

}  // namespace troupe::testing
