#include "runtime/submit/items.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "runtime/submit/file_shelf.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// In one `queue` statement, unless MAX_JOBS_PER_SUBMISSION is higher. A slice may pick few of very many.
constexpr std::int64_t usual_most_items = 10'000'000;
constexpr std::size_t steps_to_search_a_shelf = 1000;

std::string_view remedy_for_heading(std::string_view heading) {
  if (heading.find(';') != std::string_view::npos) return "For semicolons, write table(sep=;)";
  if (heading.find('\t') != std::string_view::npos) return "For tabs, write table(sep=tab)";
  if (heading.starts_with('"')) return "Quotes are not removed: save the table without them";
  if (heading.empty()) return "Name every column, and end no row with a separator";
  return "Use letters, digits and _. If N rows stand above the headings, write table(header=N)";
}

class item_reader {
public:
  item_reader(const queue_statement& statement, const config::location& where, job_draft& job)
      : statement_(statement), where_(where), job_(job) {
    items_.variables = statement.variables;
  }

  item_list read(const std::function<std::optional<std::string>()>& next_line) {
    using enum queue_statement::form;
    if (statement_.source == count_only) return {{}, {""}};
    most_items_ =
        std::max(most_items_, job_.given().configured.integer("MAX_JOBS_PER_SUBMISSION", 1, INT32_MAX));
    if (statement_.source == from && !statement_.in_parentheses) {
      read_rows_from(statement_.items);
    } else {
      read_inline(next_line);
    }
    if (statement_.source == matching) replace_patterns();
    if (statement_.rows.header) take_header();
    if (items_.variables.empty()) items_.variables.emplace_back("Item");
    if (statement_.source == from && items_.variables.size() > 1) check_fields();
    return std::move(items_);
  }

private:
  /// One warning of each kind for a statement.
  void warn(std::string_view kind, std::string_view remark) {
    const std::string place = to_string(where_);
    job_.warnings().add_once(fmt::format("{}: {}", place, kind), fmt::format("{}: {}", place, remark));
  }

  void add_row(std::string row) {
    if (std::ssize(items_.rows) == most_items_)
      throw input_error(fmt::format("there are more items than the limit of {}", most_items_));
    items_.rows.push_back(std::move(row));
  }

  void add_inline(std::string_view line) {
    if (statement_.source != queue_statement::form::from) {
      if (has_trailing_comment(line))
        warn("comment", "a # among the items is an item, and starts no comment");
      for (std::string& item : split_list(line)) add_row(std::move(item));
    } else if (!line.empty()) {
      add_row(std::string(line));
    }
  }

  void read_inline(const std::function<std::optional<std::string>()>& next_line) {
    add_inline(statement_.items);
    while (statement_.is_open) {
      const auto line = next_line();
      if (!line) throw input_error("the list is never closed: it needs a line that starts with )");
      if (line->starts_with(')')) return;
      add_inline(*line);
    }
  }

  std::string bytes_of(const std::string& source) {
    if (source == "-" && job_.may_look_around()) return read_all(STDIN_FILENO, "standard input");
    if (source.ends_with('|')) {
      return job_.outside().command_output(std::string(trim(source.substr(0, source.size() - 1))));
    }
    if (auto bytes = job_.outside().file(source)) return std::move(*bytes);
    throw input_error(fmt::format("there is no file '{}'", source));
  }

  void read_rows_from(const std::string& source) {
    bool is_continued = false;
    const std::string text = config::plain_text(bytes_of(source), source);
    const bool keeps_edges = statement_.rows.separator == '\t' || !statement_.rows.trims;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      const std::string_view whole = std::string_view(text).substr(start, end - start);
      if (trim(whole).empty()) continue;
      std::string line(keeps_edges ? whole : trim(whole));
      if (line.starts_with('#')) {
        warn("comment", fmt::format("a file of items has no comments, so '{}' makes a job", excerpt(line)));
      }
      if (start == 0 && line.starts_with("sep=") && line.size() == 5)
        warn("sep", fmt::format("'{}' sets no separator, and counts as a row", line));
      if (!is_continued) add_row("");
      is_continued = line.ends_with('\\');
      if (is_continued) line.pop_back();
      items_.rows.back() += line;
    }
  }

  queue_statement::matches wanted_matches() {
    using enum queue_statement::matches;
    const auto given = job_.find({"SubmitMatchDirectories", "submit_match_directories"});
    if (statement_.wanted != as_configured || !given) return statement_.wanted;
    const std::string choice = to_lower(given->text);
    if (choice == "only") return folders;
    if (choice == "never" || choice == "no" || choice == "false") return files;
    if (choice != "yes" && choice != "true") given->reject("must be yes, no or only");
    return anything;
  }

  /// In the order of their bytes. A folder's name ends in a slash.
  std::vector<std::string> glob_here(const std::string& pattern) const {
    const submitter& who = job_.given().who;
    const std::string start = who.outside && !pattern.starts_with('/') ? who.folder + '/' : "";
    std::string escaped;
    for (const char each : start) escaped.append(each == '/' ? 0 : 1, '\\').append(1, each);
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&::globfree)> owner(&found, ::globfree);
    const int status = ::glob((escaped + pattern).c_str(), GLOB_MARK, nullptr, &found);
    if (status != 0 && status != GLOB_NOMATCH)
      throw input_error(fmt::format("cannot search for '{}'", pattern));
    std::vector<std::string> names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    for (std::string& name : names) name.erase(0, start.size());
    return names;
  }

  std::vector<std::string> names_matching(const std::string& pattern, queue_statement::matches wanted) const {
    std::vector<std::string> names =
        job_.shelf() != nullptr ? job_.shelf()->matching(pattern) : glob_here(pattern);
    if (job_.shelf() != nullptr) config::spend_steps(steps_to_search_a_shelf + names.size(), 0);
    std::erase_if(names, [wanted](const std::string& name) {
      using enum queue_statement::matches;
      return wanted == (name.ends_with('/') ? files : folders);
    });
    return names;
  }

  void replace_patterns() {
    const auto option = [this](spellings names, bool usual) { return job_.boolean(names).value_or(usual); };
    const bool fails = option({"SubmitFailEmptyMatches", "submit_fail_empty_matches"}, false);
    const bool warns = option({"SubmitWarnEmptyMatches", "submit_warn_empty_matches"}, true);
    const bool repeats = option({"SubmitAllowDuplicateMatches", "submit_allow_duplicate_matches"}, false);
    const bool warns_of_repeats =
        option({"SubmitWarnDuplicateMatches", "submit_warn_duplicate_matches"}, true);
    const queue_statement::matches wanted = wanted_matches();
    std::unordered_set<std::string> seen;
    for (const std::string& pattern : std::exchange(items_.rows, {})) {
      std::vector<std::string> names = names_matching(pattern, wanted);
      const std::string nothing = fmt::format("nothing matches '{}'", pattern);
      if (names.empty() && fails) throw input_error(nothing);
      if (names.empty() && warns) warn(nothing, nothing);
      for (std::string& name : names) {
        if (seen.insert(name).second || repeats) {
          add_row(std::move(name));
        } else if (warns_of_repeats) {
          warn("repeat", fmt::format("'{}' matches more than one pattern, and counts once", name));
        }
      }
    }
  }

  void take_header() {
    const row_format& format = statement_.rows;
    if (*format.header >= items_.rows.size()) throw input_error("the table has no header row");
    items_.variables.clear();
    for (const std::string_view name : format.split(items_.rows[*format.header], SIZE_MAX)) {
      if (!is_macro_name(name)) {
        throw input_error(
            fmt::format("the heading '{}' cannot name a macro. {}", excerpt(name), remedy_for_heading(name)));
      }
      items_.variables.emplace_back(name);
    }
    const std::size_t dropped = std::min(*format.header + 1 + format.skipped, items_.rows.size());
    items_.rows.erase(items_.rows.begin(), items_.rows.begin() + static_cast<std::ptrdiff_t>(dropped));
  }

  /// Rows are not CSV, and a spreadsheet's export may look as if they were.
  void check_fields() {
    const std::vector<std::string>& variables = items_.variables;
    const std::string separators = std::string(" \t,;") + statement_.rows.separator;
    std::erase_if(items_.rows,
                  [&](const std::string& row) { return row.find_first_not_of(separators) == row.npos; });
    const bool fails = job_.boolean({"SubmitFailEmptyFields", "submit_fail_empty_fields"}).value_or(false);
    const bool warns = job_.boolean({"SubmitWarnEmptyFields", "submit_warn_empty_fields"}).value_or(true);
    for (const std::string& row : items_.rows) {
      const std::vector<std::string_view> fields = statement_.rows.split(row, variables.size());
      if (fields.size() < variables.size()) {
        const std::string remark =
            fmt::format("the row '{}' leaves {} empty{}", excerpt(row), variables[fields.size()],
                        row.find(';') != row.npos ? ". Semicolons do not part fields" : "");
        if (fails) throw input_error(remark);
        if (warns) warn("short", remark);
      } else if (std::any_of(fields.begin(), fields.end() - 1,
                             [](auto field) { return field.starts_with('"'); })) {
        warn("quotes",
             fmt::format("the quotes in the row '{}' group nothing, and stay in the values", excerpt(row)));
      } else if (row.ends_with(',') && !fields.back().empty()) {
        warn("end",
             fmt::format("the comma that ends the row '{}' stays in {}", excerpt(row), variables.back()));
      } else if (fields.back().find(',') != row.npos &&
                 static_cast<std::size_t>(std::ranges::count(row, ',')) + 1 == variables.size()) {
        warn("blanks", fmt::format("blanks part fields too, so the row '{}' gives {} = {}. For commas alone, "
                                   "write `from table(csv)`",
                                   excerpt(row), variables.back(), excerpt(fields.back())));
      } else if (&row == &items_.rows.front() && std::ranges::equal(fields, variables, iequals)) {
        warn("header", "the first row looks like a header, but makes a job. To skip it, write `from [1:]`");
      }
    }
  }

  const queue_statement& statement_;
  const config::location& where_;
  job_draft& job_;
  item_list items_;
  std::int64_t most_items_ = usual_most_items;
};

}  // namespace

item_list read_items(const queue_statement& statement, const config::location& where, job_draft& job,
                     const std::function<std::optional<std::string>()>& next_line) {
  return item_reader(statement, where, job).read(next_line);
}

}  // namespace troupe::submit
