#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/flags.hpp"
#include "runtime/classad/expr.hpp"

namespace troupe::cli {

/// The jobs that a command line names: those with any of the ids or owners, if there are some, that meet
/// every clause.
class job_selection {
public:
  /// "C" or "C.P", each once.
  std::vector<std::string> ids;
  std::vector<std::string> owners;
  std::vector<classad::expr> clauses;

  /// Takes an id, or else an owner. Throws input_error for a word that can be neither.
  void add(const std::string& word);
  void add_id(const std::string& word);

  /// Reads `-constraint`, down to `-c`.
  void add_to(flags& line);

  bool names_jobs() const { return !ids.empty() || !owners.empty(); }

  /// The clauses as the gateway takes them; empty if there are none.
  std::string constraint() const;

  job_query query() const;

  /// One for each id and then each owner, or a single one if there are none.
  std::vector<job_selector> selectors() const;

  /// The whole selection as one expression.
  classad::expr as_expression() const;

private:
  std::unordered_set<std::string> seen_;
};

/// Whether a word is meant as an id, be it a valid one or not.
bool looks_like_id(std::string_view word);

/// Whether an id is "C.P".
bool names_one_job(std::string_view id);

/// "C.P" for the id in a word, where a cluster stands for its first job. Throws input_error.
std::string one_job_in(const std::string& word);
/// `attribute == "text"`, whatever the text holds.
classad::expr equals_text(std::string_view attribute, std::string_view text);

}  // namespace troupe::cli
