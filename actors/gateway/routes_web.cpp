// The dashboard's files, its sessions, and the questions that only it asks.

#include <fmt/format.h>

#include "actors/gateway/feed_review.hpp"
#include "actors/gateway/routes.hpp"

// From web/embedded.S. Each ends with a zero byte.
extern "C" const char troupe_web_page[], troupe_web_script[], troupe_web_style[], troupe_web_icon[];

namespace troupe::actors::gateway {
namespace {

constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

net::response web_file(const char* content, std::string_view type, int status = 200) {
  return {status,
          content,
          {{"Content-Type", fmt::format("{}; charset=utf-8", type)},
           {"Content-Security-Policy", content_policy},
           {"X-Content-Type-Options", "nosniff"},
           {"X-Frame-Options", "DENY"},
           {"Cross-Origin-Opener-Policy", "same-origin"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Referrer-Policy", "same-origin"},
           {"Cache-Control", "no-store"}}};
}

/// Replies and returns true if the browser has come under another site's name.
bool refuse_foreign_host(conversation& talk) {
  if (talk.call().from.uid) return false;
  const auto cause = talk.stage()->rules().browsers().check_host(talk.request(), talk.call().from.secure);
  if (cause) talk.reply(net::error_response(403, *cause));
  return cause.has_value();
}

void serve_web_file(conversation& talk, const char* content, std::string_view type) {
  if (!refuse_foreign_host(talk)) talk.reply(web_file(content, type));
}

void post_sign_in_link(conversation& talk) {
  json_object::parse(talk.request().body).allow_only({});
  const backstage& stage = *talk.stage();
  const net::peer& from = talk.call().from;
  const auto now = std::chrono::system_clock::now();
  const std::string code = stage.rules().links().issue(talk.by().user, talk.call().caller, now);
  const std::string origin = from.uid ? stage.url() : own_origin(talk.request(), from.secure);
  talk.reply({201, fmt::format("{{\"url\":{},\"expires\":{}}}\n",
                               net::json_string(fmt::format("{}/sign-in?code={}", origin, code)),
                               std::chrono::system_clock::to_time_t(now + sign_in_links::lifetime))});
}

void sign_in(conversation& talk) {
  if (refuse_foreign_host(talk)) return;
  const backstage& stage = *talk.stage();
  token_book& tokens = stage.rules().tokens();
  const auto now = std::chrono::system_clock::now();
  const auto grant = stage.rules().links().redeem(talk.request().query["code"], now);
  // The page explains it, seeing this path.
  if (!grant || (!grant->token.empty() && !tokens.holder(grant->token, now)))
    return talk.reply(web_file(troupe_web_page, "text/html", 403));

  std::chrono::seconds lifetime = std::chrono::hours(24);
  if (const auto most = stage.configured().integer("SEC_ISSUED_TOKEN_EXPIRATION"); most > 0)
    lifetime = std::min(lifetime, std::chrono::seconds(most));
  net::response onward = web_file("", "text/plain", 303);
  onward.headers["Location"] = "/";
  onward.headers["Set-Cookie"] =
      session_cookie(talk.request(), talk.call().from.secure,
                     tokens.issue(grant->user, now, lifetime, grant->token), lifetime);
  talk.reply(std::move(onward));
}

void sign_out(conversation& talk) {
  talk.stage()->rules().tokens().revoke(
      [&id = talk.call().caller](const net::token_claims& each) { return each.id == id; },
      std::chrono::system_clock::now());
  talk.reply(
      {200, "{}\n", {{"Set-Cookie", session_cookie(talk.request(), talk.call().from.secure, "", {})}}});
}

}  // namespace

std::vector<route> web_routes() {
  const auto file = [](std::string_view path, void (*serve)(conversation&)) {
    return route{"GET", path, serve, {}, need::nothing};
  };
  return {
      file("/", [](conversation& talk) { serve_web_file(talk, troupe_web_page, "text/html"); }),
      file("/app.js", [](conversation& talk) { serve_web_file(talk, troupe_web_script, "text/javascript"); }),
      file("/app.css", [](conversation& talk) { serve_web_file(talk, troupe_web_style, "text/css"); }),
      file("/icon.svg", [](conversation& talk) { serve_web_file(talk, troupe_web_icon, "image/svg+xml"); }),
      {"GET", "/sign-in", sign_in, {"code"}, need::nothing},
      {"POST", "/v1/sign-in-links", post_sign_in_link, {}, need::acquaintance},
      {"POST", "/v1/sign-out", sign_out, {}, need::acquaintance},
      {"GET", "/v1/activity", get_activity, {"step"}, need::queue},
      {"GET", "/v1/jobs/*/timeline", get_timeline, {"since", "after"}, need::queue},
  };
}

}  // namespace troupe::actors::gateway
