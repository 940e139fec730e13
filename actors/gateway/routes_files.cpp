#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "actors/gateway/job_lookup.hpp"
#include "actors/gateway/job_output.hpp"
#include "actors/gateway/job_terminal.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/gateway/spool_book.hpp"
#include "actors/gateway/spool_errands.hpp"
#include "actors/gateway/submit_text.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

struct found_spool {
  std::string owner;
  std::string folder;
};

using spool_step = void (*)(conversation&, const found_spool&);

void enter_spool(conversation& talk, const std::string& owner, std::string_view name, spool_step next) {
  if (std::string folder = require_spool(talk, owner, name); !folder.empty())
    next(talk, {owner, std::move(folder)});
}

template <spool_step Next>
void in_named_spool(conversation& talk) {
  enter_spool(talk, talk.by().user, path_segment(talk.request(), 2), Next);
}

template <spool_step Next>
void in_spool_of_job(conversation& talk) {
  with_own_job(talk, path_segment(talk.request(), 2), [](conversation& resumed, const classad::ad& job) {
    if (const auto name = job.string(submit::spool_attribute))
      return enter_spool(resumed, job.string(attr::owner).value(), *name, Next);
    resumed.reply(net::error_response(
        409, fmt::format("job {} has no spool: its files are in {}", path_segment(resumed.request(), 2),
                         job.string(attr::iwd).value_or(""))));
  });
}

std::string checked_file_name(std::string_view name) {
  constexpr std::size_t longest_name = 2048;
  if (name.size() <= longest_name && process::is_spool_name(name)) return std::string(name);
  throw input_error(fmt::format(
      "'{:.200}' is no path in a spool. One is relative, has at most {} bytes, and has no part that is "
      "empty, . or .., or starts with .troupe-",
      name, longest_name));
}

void post_spool(conversation& talk) {
  json_object::parse(talk.request().body).allow_only({});
  // Only a node with a queue has a use for one.
  talk.ask<queue_summary>(
      names::server, summarize_queue{talk.by()}, [](conversation& asked, auto& /*queue*/) {
        charge_quota(asked, process::least_file_bytes, process::least_file_bytes, [](conversation& charged) {
          const spool_book& book = charged.stage()->spools();
          const std::string name = book.create(charged.by().user);
          charged.reply({201, fmt::format("{{\"spool\":\"{}\",\"folder\":{},\"server\":{}}}\n", name,
                                          net::json_string(book.folder(charged.by().user, name)),
                                          net::json_string(charged.stage()->facts().name))});
        });
      });
}

void list_spools(conversation& talk) {
  measure_own_spools(talk, [](conversation& resumed, const auto& folders, const auto& uses) {
    std::vector<std::string> rows;
    std::uint64_t used = 0;
    for (std::size_t at = 0; at < folders.size(); ++at) {
      rows.push_back(fmt::format(R"({{"spool":"{}","bytes":{},"changed":{}}})",
                                 process::last_component(folders[at]), uses[at].bytes, uses[at].changed));
      used += uses[at].bytes;
    }
    resumed.reply({200, fmt::format("{{\"spools\":[{}],\"used\":{},\"quota\":{}}}\n", fmt::join(rows, ","),
                                    used, resumed.stage()->spools().quota())});
  });
}

void remove_unused_spool(conversation& talk, const found_spool& spool) {
  ask_helper(talk, spool.owner, process::empty_spool{spool.folder},
             [spool](conversation& resumed, auto& /*emptied*/) {
               if (::rmdir(spool.folder.c_str()) != 0 && errno != ENOENT)
                 throw_errno("cannot remove the spool");
               resumed.reply({200, "{}\n"});
             });
}

void delete_spool(conversation& talk, const found_spool& spool) {
  find_spools_in_use(talk.stage(), spool.owner, [=, self = talk.shared_from_this()](const spool_names& used) {
    if (const auto* refused = std::get_if<refusal>(&used)) return self->reply(refusal_reply(*refused));
    if (std::get<0>(used).contains(std::string(process::last_component(spool.folder))))
      return self->reply(net::error_response(409, "jobs in the queue use the spool; remove them first"));
    self->then(lane::quick, [spool](conversation& resumed) { remove_unused_spool(resumed, spool); });
  });
}

void put_folder(conversation& talk, const found_spool& spool, const std::string& name, std::uint64_t cost) {
  if (!talk.request().body.empty())
    throw input_error("a path that ends in / is a folder, and takes no bytes");
  charge_quota(talk, cost, cost, [=](conversation& charged) {
    ask_helper(charged, spool.owner, process::prepare_spool{spool.folder, {name}},
               [](conversation& resumed, auto& /*done*/) {
                 resumed.reply({200, "{\"size\":0}\n"});
               });
  });
}

void reply_stored(conversation& talk, std::uint64_t offset, std::uint64_t size) {
  if (size >= offset) return talk.reply({200, fmt::format("{{\"size\":{}}}\n", size)});
  talk.reply(
      {409, fmt::format("{{\"error\":\"the offset is past the file's end, {0}\",\"size\":{0}}}\n", size)});
}

void put_file(conversation& talk, const found_spool& spool) {
  const net::request& request = talk.request();
  const std::string_view path = path_from_segment(request, 4);
  const auto names_cost =
      static_cast<std::uint64_t>(std::ranges::count(path, '/') + 1) * process::least_file_bytes;
  if (path.ends_with('/'))
    return put_folder(talk, spool, checked_file_name(path.substr(0, path.size() - 1)), names_cost);

  const process::store_piece head{.spool = spool.folder,
                                  .name = checked_file_name(path),
                                  .offset = static_cast<std::uint64_t>(whole_parameter(request, "offset", 0)),
                                  .is_last = !flag_parameter(request, "more"),
                                  .executable = flag_parameter(request, "executable")};
  const std::uint64_t cost = request.body.size() + (head.offset == 0 ? names_cost : 0);
  // A file that will not fit is refused at its first piece.
  const auto announced = request.headers.find("Content-Length");
  const auto whole = static_cast<std::uint64_t>(
      head.offset == 0 && announced != request.headers.end() ? to_integer(announced->second).value_or(0) : 0);
  charge_quota(talk, cost, std::max(cost, whole), [=](conversation& charged) {
    process::store_piece piece = head;
    piece.bytes = std::exchange(charged.request().body, {});
    ask_helper(charged, spool.owner, std::move(piece),
               [offset = head.offset](conversation& resumed, const process::piece_stored& stored) {
                 reply_stored(resumed, offset, stored.size);
               });
  });
}

void list_files(conversation& talk, const found_spool& spool) {
  constexpr std::uint64_t files_in_a_page = 10'000;
  ask_helper(
      talk, spool.owner,
      process::list_spool{spool.folder, text_parameter(talk.request(), "after"), files_in_a_page},
      [spool](conversation& resumed, const process::spool_listed& page) {
        std::vector<std::string> rows;
        rows.reserve(page.entries.size());
        for (const process::spool_entry& each : page.entries) {
          rows.push_back(fmt::format(R"({{"name":{},"size":{},"executable":{},"result":{}}})",
                                     net::json_string(each.name), each.size, each.executable,
                                     each.is_result));
        }
        const bool goes_on = page.has_more && !page.entries.empty();
        resumed.reply({200, fmt::format("{{\"spool\":\"{}\",\"files\":[{}],\"next\":{}}}\n",
                                        process::last_component(spool.folder), fmt::join(rows, ",\n"),
                                        goes_on ? net::json_string(page.entries.back().name) : "null")});
      });
}

void get_file(conversation& talk, const found_spool& spool) {
  const net::request& request = talk.request();
  const auto length = static_cast<std::uint64_t>(whole_parameter(request, "length", INT64_MAX));
  ask_helper(talk, spool.owner,
             process::read_piece{spool.folder, checked_file_name(path_from_segment(request, 4)),
                                 whole_parameter(request, "offset", 0), std::min(length, net::piece_bytes)},
             [length](conversation& resumed, process::piece_read& piece) {
               net::response answer = bytes_reply(std::move(piece.bytes));
               answer.headers["Content-Length"] = std::to_string(std::min(length, piece.size - piece.offset));
               answer.headers["Content-Disposition"] = "attachment";
               answer.headers["ETag"] = '"' + piece.version + '"';
               answer.headers["Troupe-Size"] = std::to_string(piece.size);
               resumed.reply(std::move(answer));
             });
}

}  // namespace

std::vector<route> file_routes() {
  std::vector<route> routes{
      {"POST", "/v1/submissions", submit_text},
      {"POST", "/v1/spools", post_spool},
      {"GET", "/v1/spools", list_spools},
      {"DELETE", "/v1/spools/*", in_named_spool<delete_spool>},
      {"GET", "/v1/spools/*/files", in_named_spool<list_files>, {"after"}},
      {"GET", "/v1/spools/*/files/**", in_named_spool<get_file>, {"offset", "length"}},
      {"PUT", "/v1/spools/*/files/**", in_named_spool<put_file>, {"offset", "more", "executable"}},
      {"GET", "/v1/jobs/*/files", in_spool_of_job<list_files>, {"after"}},
      {"GET", "/v1/jobs/*/files/**", in_spool_of_job<get_file>, {"offset", "length"}},
      {"GET", "/v1/jobs/*/output", get_output, {"stream", "offset", "length"}},
      {"GET", "/v1/tail", follow_output, {"job", "stream", "offset"}},
      {"GET", terminal_path, open_terminal, {"job"}},
  };
  for (route& each : routes) each.wanted = need::queue;
  return routes;
}

}  // namespace troupe::actors::gateway
